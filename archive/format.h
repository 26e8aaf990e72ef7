// The names and numbers that a trace is made of. docs/format.md is the specification.
#ifndef REEF_FORMAT_H
#define REEF_FORMAT_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "traces are little-endian, and written by memcpy");

#define REEF_FORMAT_VERSION 1

#define REEF_ANCHOR_FILE "reeftrace.anchor"
#define REEF_ANCHOR_PREFIX "reeftrace format "
#define REEF_LAUNCH_FILE "reeftrace.launch"
#define REEF_PROCESS_FOLDER "processes"
#define REEF_DEFINITIONS_SUFFIX ".defs"
#define REEF_EVENTS_SUFFIX ".events"
#define REEF_LIVE_SUFFIX ".live"

static inline bool reef_is_process_file(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return suffix && (strcmp(suffix, REEF_DEFINITIONS_SUFFIX) == 0 ||
                      strcmp(suffix, REEF_EVENTS_SUFFIX) == 0 || strcmp(suffix, REEF_LIVE_SUFFIX) == 0);
}

#define REEF_NONE UINT32_MAX

enum {
    REEF_MAX_LOCATIONS = 1 << 24,
    REEF_MAX_DEPTH = 1 << 16,
    REEF_MAX_NAME = 1 << 20,
    REEF_MAX_DEFINITION_FRAME = 64 << 20,
    REEF_MAX_DEFINITION_EXPANSION = 64, // keeps a reader's memory in proportion to its input
    REEF_MAX_EVENT_FRAME = 32 << 10,
    REEF_MAX_STATED_REGIONS = 1024,
    REEF_MOST_SITE_FRAMES = 6,
    REEF_TIMED_CLOCK_READS = 128,
    REEF_TEAM_LEVELS = 16, // a team is its first thread's location times this, plus its nesting there
};

// Who wrote a frame. A location and a source make a stream, which has one writer.
enum reef_source {
    REEF_SOURCE_INLINE = 0,
    REEF_SOURCE_CUPTI = 1,
    REEF_SOURCE_SAMPLES = 2,
};

enum reef_clock_source {
    REEF_CLOCK_MONOTONIC = 0,
    REEF_CLOCK_CPU_COUNTER = 1,
};

enum reef_definition_type {
    REEF_DEFINE_PROCESS = 1,
    REEF_DEFINE_STATUS = 2,
    REEF_DEFINE_RANK = 3,
    REEF_DEFINE_LOSS = 4,
    REEF_DEFINE_STRING = 5,
    REEF_DEFINE_REGION = 6,
    REEF_DEFINE_THREAD = 7,
    REEF_DEFINE_THREAD_END = 8,
    REEF_DEFINE_GPU_LANE = 9,
    REEF_DEFINE_DEVICE = 10,
    REEF_DEFINE_CONTEXT = 11,
    REEF_DEFINE_GROUP = 12,
    REEF_DEFINE_COMM = 13,
    REEF_DEFINE_COMM_NAME = 14,
    REEF_DEFINE_WINDOW = 15,
    REEF_DEFINE_FILE = 16,
    REEF_DEFINE_UNRECORDED_MESSAGES = 17,
    REEF_DEFINE_SIDE_LANE = 18,
    REEF_DEFINE_THREAD_NAME = 19,
    REEF_DEFINE_STREAM_NAME = 20,
    REEF_DEFINE_COUNTER = 21,
    REEF_DEFINE_NCCL_COMM = 22,
    REEF_DEFINE_STALLS = 23,
    REEF_DEFINE_CALL_SITE = 24,
    REEF_DEFINE_SAMPLING = 25,
    REEF_DEFINE_MODULE = 26,
    REEF_DEFINE_STANDSTILL = 27,
    REEF_DEFINE_REGION_CODE = 28,
    REEF_DEFINE_THREAD_JOINED = 29,
    REEF_DEFINE_POSIX_FILE = 30,
    REEF_DEFINE_SETUP = 31,
    REEF_DEFINE_GPU_COUNTS = 32,
    REEF_DEFINE_KEPT_TEXTS = 33,
    REEF_DEFINE_KEPT_PLACES = 34,
};

enum reef_fact_kind {
    REEF_FACT_JOB = 0,
    REEF_FACT_HARDWARE = 1,
    REEF_FACT_BINDING = 2,
    REEF_FACT_SOFTWARE = 3,
    REEF_FACT_LIBRARY = 4,
    REEF_FACT_SETTING = 5,
    REEF_FACT_KINDS
};

enum reef_location_kind {
    REEF_LOCATION_THREAD = 0,
    REEF_LOCATION_STREAM = 1,
    REEF_LOCATION_MIGRATIONS = 2, // of unified memory, to and from one device
    REEF_LOCATION_FAULTS = 3,
    REEF_LOCATION_RANGES = 4, // those that belong to no thread
    REEF_LOCATION_COUNTERS = 5,
};

enum reef_memory { REEF_HOST, REEF_PINNED, REEF_DEVICE, REEF_MANAGED, REEF_FILE, REEF_MEMORIES };

static inline const char *reef_memory_name(enum reef_memory memory)
{
    static const char *const names[REEF_MEMORIES] = {"host", "pinned", "device", "managed", "file"};
    return names[memory];
}

enum reef_comm_kind {
    REEF_COMM_WORLD = 0,
    REEF_COMM_SELF = 1,
    REEF_COMM_MADE = 2,
    REEF_COMM_THREADS = 3, // one process's threads, which OTF2's thread records refer to
    REEF_COMM_GPU = 4,     // one process's locations, which the arrows of copies refer to
    REEF_COMM_NCCL = 5,
};

enum reef_stage {
    REEF_STAGE_MPI_STARTED = 1 << 0,
    REEF_STAGE_MPI_FINALIZED = 1 << 1,
    REEF_STAGE_EXITED = 1 << 2,
    REEF_STAGE_MIRRORED = 1 << 3, // the live file is a periodic copy of the buffers
    REEF_STAGE_GPU_STARTED = 1 << 4,
    REEF_STAGE_GPU_FLUSHED = 1 << 5,
    REEF_STAGE_MPI_ABORTED = 1 << 6,
    REEF_STAGE_SIGNALLED = 1 << 7,    // exit_status holds the signal
    REEF_STAGE_SIZE_LIMITED = 1 << 8, // the newest frames were dropped to keep a size limit
    REEF_STAGE_RECYCLED = 1 << 9,     // the oldest frames were overwritten
};

// A process's state at one moment. The first three fields are a reading of its clocks.
struct reef_status {
    uint64_t ticks;
    uint64_t monotonic_ns;
    uint64_t realtime_ns;
    uint64_t stages;
    uint64_t exit_status;
    uint64_t cpu_ns;
    uint64_t peak_rss;
    uint64_t frames_written;
    uint64_t bytes_written; // overwritten ones too
    uint64_t events_unwritten;
    uint64_t tracing_ticks; // spent compressing and writing
};
enum { REEF_STATUS_NUMBERS = sizeof(struct reef_status) / sizeof(uint64_t) };

// What a loss means for the rest of the trace.
enum reef_loss_effect {
    REEF_LOSS_SPOILS = 1 << 0,   // events are missing, so the trace is not complete
    REEF_LOSS_HOLES = 1 << 1,    // an operation may lack its start or its end
    REEF_LOSS_UNPAIRED = 1 << 2, // the process's messages cannot be paired for certain
};

// Source files of regions, by which Score-P's readers tell their kinds apart.
#define REEF_FILE_MPI "MPI"
#define REEF_FILE_CUDA_RUNTIME "CUDART"
#define REEF_FILE_CUDA_DRIVER "CUDRV"
#define REEF_FILE_KERNEL "CUDA_KERNEL"
#define REEF_FILE_MEMSET "CUDA_MEMSET"
#define REEF_FILE_GRAPH "CUDA_GRAPH"
#define REEF_FILE_FAULTS "CUDA_FAULTS"
#define REEF_FILE_NVTX "NVTX"
#define REEF_FILE_NCCL "NCCL"
#define REEF_FILE_POSIX "POSIX I/O"

#define REEF_PARALLEL_PREFIX "omp parallel @"
#define REEF_REGION_GPU_FAULTS "[GPU page faults]"
#define REEF_REGION_CPU_FAULT "[CPU page fault]"

// The position in this list is the attribute's id in every trace: only append.
#define REEF_ATTRIBUTES(X)                                                                           \
    X(PEER, UINT32, "MPI peer", "Source asked for, undefined for any; or a collective's root")       \
    X(TAG, UINT32, "MPI tag", "Tag that a receive or probe asks for; undefined for any")             \
    X(COMM, COMM, "MPI communicator", "Communicator of an operation that has not finished")          \
    X(OPERATION, UINT8, "MPI collective", "Collective operation that has not finished")              \
    X(WINDOW, RMA_WIN, "MPI window", "Window of a collective one-sided call")                        \
    X(RESULT, UINT32, "Error code", "What a failed call returned")                                   \
    X(CORRELATION, UINT32, "Correlation id", "Equal on a CUDA call and the GPU work that it caused") \
    X(GRID_X, UINT32, "Grid x", "Blocks along x")                                                    \
    X(GRID_Y, UINT32, "Grid y", "Blocks along y, if not 1")                                          \
    X(GRID_Z, UINT32, "Grid z", "Blocks along z, if not 1")                                          \
    X(BLOCK_X, UINT32, "Block x", "Threads along x")                                                 \
    X(BLOCK_Y, UINT32, "Block y", "Threads along y, if not 1")                                       \
    X(BLOCK_Z, UINT32, "Block z", "Threads along z, if not 1")                                       \
    X(REGISTERS, UINT32, "Registers", "Registers of each thread")                                    \
    X(STATIC_SHARED, UINT32, "Static shared memory", "Bytes of each block, if any")                  \
    X(DYNAMIC_SHARED, UINT32, "Dynamic shared memory", "Bytes of each block, if any")                \
    X(FROM_MEMORY, STRING, "From memory", "Kind of memory read: host, pinned, device or managed")    \
    X(TO_MEMORY, STRING, "To memory", "Kind of memory written: host, pinned, device or managed")     \
    X(BYTES, UINT64, "Bytes", "Size of a memset, an allocation or a transfer asked for")             \
    X(PROCESS_ID, UINT64, "ProcessId", "The operating system's process id")                          \
    X(CALLS, UINT64, "Calls", "Calls that this one region stands for, if not 1")                     \
    X(INSIDE, UINT64, "Time inside", "Nanoseconds spent inside those polls")                         \
    X(OFFSET, UINT64, "Offset", "Explicit offset of a file transfer, in items of the file's view")   \
    X(FROM_ADDRESS, UINT64, "From address", "First byte read")                                       \
    X(TO_ADDRESS, UINT64, "To address", "First byte written")                                        \
    X(FROM_DEVICE, UINT32, "From device", "CUDA's number for the device read")                       \
    X(TO_DEVICE, UINT32, "To device", "CUDA's number for the device written")                        \
    X(OWNER, STRING, "Made by", "The library that made this copy for a message of its own")          \
    X(PARTS, UINT64, "Parts", "Copies in a batch, or faults in a group, if not 1")                   \
    X(STREAM, UINT32, "Stream", "The stream that a call waits for or marks")                         \
    X(EVENT, UINT64, "Event", "The CUDA event that a call waits for or records")                     \
    X(GRAPH, UINT32, "Graph", "The graph that this work belongs to")                                 \
    X(GRAPH_NODE, UINT32, "Graph node", "Its node there")                                            \
    X(RESIDENT, UINT32, "Resident blocks", "Blocks that one multiprocessor can hold at once")        \
    X(LIMITER, STRING, "Limiter", "What keeps it from holding more")                                 \
    X(CAUSE, STRING, "Cause", "Why pages migrated")                                                  \
    X(ADDRESS, UINT64, "Address", "Of an allocation, of migrated pages, or of a fault")              \
    X(MEMORY, STRING, "Memory", "Kind of memory allocated or freed")                                 \
    X(KERNEL, REGION, "Kernel", "The kernel that a call launches")                                   \
    X(CALL_SITE, SOURCE_CODE_LOCATION, "SOURCE_CODE_LOCATION", "Where the call was made")            \
    X(TEAM, UINT32, "Team", "Equal on the threads that share an OpenMP parallel region")

enum reef_attribute_id {
#define X(id, type, name, description) REEF_ATTRIBUTE_##id,
    REEF_ATTRIBUTES(X)
#undef X
        REEF_ATTRIBUTE_COUNT
};
extern const char *const reef_attribute_names[REEF_ATTRIBUTE_COUNT];

#endif
