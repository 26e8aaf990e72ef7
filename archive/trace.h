// An open trace: the definitions of all its processes, unified, on one clock.
//
// Times are nanoseconds from the start of the earliest process. Ids index the arrays of reef_trace.
// Nothing changes once a trace is open and its clocks are corrected, so threads may share a trace.
#ifndef REEF_TRACE_H
#define REEF_TRACE_H

#include "archive/clock.h"
#include "archive/crew.h"
#include "archive/error.h"
#include "archive/event.h"
#include "archive/failure.h"
#include "archive/frame_list.h"
#include "archive/group.h"

// What a region stands for.
enum reef_family {
    REEF_FAMILY_UNKNOWN,
    REEF_FAMILY_MPI,
    REEF_FAMILY_CUDA_CALL,
    REEF_FAMILY_KERNEL,
    REEF_FAMILY_MEMSET,
    REEF_FAMILY_GRAPH,
    REEF_FAMILY_FAULTS,
    REEF_FAMILY_NCCL,
    REEF_FAMILY_NVTX,
    REEF_FAMILY_USER,
    REEF_FAMILY_KOKKOS,
    REEF_FAMILY_COMPILER,
    REEF_FAMILY_OPENMP,
    REEF_FAMILY_PTHREAD,
    REEF_FAMILY_IO,
    REEF_FAMILIES
};

// What a CUDA call asks the GPU to do.
enum reef_launching {
    REEF_LAUNCHES_NOTHING,
    REEF_LAUNCHES_KERNEL,
    REEF_LAUNCHES_GRAPH,
    REEF_LAUNCHES_TRANSFER
};

struct reef_region {
    const char *name; // demangled
    const char *symbol;
    const char *file;
    uint8_t role;
    uint8_t paradigm;
    enum reef_family family;
    enum reef_launching launching;
    // Where a parallel region or an instrumented function lies in the module `file`; all 0 for others.
    struct {
        uint64_t offset;  // as that file counts addresses
        uint32_t process; // the first to define it, which had it at `address` at that time
        uint64_t address;
        uint64_t ticks;
    } code;
};

// The calls of one region from one place, in any process. Its addresses are those of the first to have it.
struct reef_call_site {
    uint32_t region;
    uint32_t process;
    uint64_t time_ns;
    uint32_t depth;
    uint64_t addresses[REEF_MOST_SITE_FRAMES]; // innermost first
};

// PC samples that found a kernel's warps in one state. A region and a reason may have several entries.
struct reef_stalls {
    uint32_t region;
    const char *reason;
    uint64_t samples;
};

struct reef_comm {
    enum reef_comm_kind kind;
    const char *name;  // empty unless MPI or the program named it
    uint32_t named_by; // the rank that gave the name
    uint32_t parent;
    const struct reef_group *group;  // world ranks; only REEF_COMM_WORLD and REEF_COMM_MADE have one
    const struct reef_group *remote; // an intercommunicator's other side
    uint32_t process;                // the owner of REEF_COMM_THREADS and REEF_COMM_GPU
    struct {
        uint32_t size;
        GArray *processes;     // uint32_t, ascending: those that hold one or more of its ranks
        GHashTable *positions; // among those, by NCCL's rank
    } nccl;
};

struct reef_window {
    uint32_t comm;
};

struct reef_file {
    uint32_t comm; // REEF_NONE for one process's POSIX calls on that path
    const char *path;
};

#define REEF_UNBOUNDED UINT64_MAX

// How far a node's clock was ahead of the first rank's, as far as that has been corrected.
struct reef_skew {
    int64_t offset_ns; // at its start
    double drift;      // the mean
    uint32_t pieces;   // each with a drift of its own
    uint64_t uncertainty_ns;
    uint64_t violations_found; // its receives and collectives that ended before they began elsewhere
    uint64_t violations_left;
};

struct reef_node {
    const char *host;
    struct reef_clock *clock;
    struct reef_skew skew;
};

struct reef_device {
    uint32_t node;
    uint32_t number; // unique on its node: where possible, the ordinal that its first user saw
    const char *name;
    const char *uuid;
    uint32_t multiprocessors; // these three are 0 where unknown
    uint32_t warps_per_multiprocessor;
    uint32_t warp_size;
};

// One process's series of values.
struct reef_counter {
    uint32_t process;
    uint32_t device; // REEF_NONE for the process as a whole
    uint32_t location;
    uint8_t mode; // OTF2_MetricMode
    const char *name;
    const char *unit;
    const char *description;
};

struct reef_location {
    uint32_t process;
    uint32_t local_id;
    uint32_t thread_id;
    bool has_ended; // a thread whose end and CPU time are known
    bool was_joined;
    enum reef_location_kind kind;
    bool is_gpu;      // it belongs to a device
    const char *name; // the program's own for it, or NULL
    struct {
        uint32_t device;
        uint32_t context;
        uint32_t stream;
        uint32_t lane; // work that overlaps other work of its stream goes to a further lane
        bool is_default;
    } gpu;
    uint64_t begin_ns;
    uint64_t end_ns;
    uint64_t cpu_ns;
    struct reef_frame_list frames; // by time
    uint64_t first_ticks;          // only in our own traces; UINT64_MAX without frames
    uint64_t last_ticks;
    uint64_t last_event_ticks; // samples aside
};

// Messages that passed while recording was paused. They keep the later ones paired rightly.
struct reef_unrecorded_messages {
    uint64_t before_ns;
    uint32_t comm;
    uint32_t peer;
    uint32_t tag;
    uint64_t sent;
    uint64_t received;
};

enum reef_ending {
    REEF_ENDED_WELL,
    REEF_ENDED_WITHOUT_FINALIZE,
    REEF_ENDED_BY_ABORT,
    REEF_ENDED_BY_SIGNAL,
    REEF_ENDED_BY_EXEC,
    REEF_ENDED_UNSEEN,
    REEF_STILL_RUNNING,
};

// See archive/sampling.h. Its parts are NULL until needed.
struct reef_sampling {
    uint64_t rate;        // 0 if the process was not sampled
    uint64_t excluded_ns; // CPU time before the collector started, and outside the recording window
    GHashTable *threads;  // by the location's local id
    GArray *ranges;       // of addresses, each with the modules that were loaded there
    bool reuses_addresses;
};

// All members of a crew hold one for every process of the job, so it is kept small.
struct reef_process {
    const char *path; // of its files, without their suffixes
    uint32_t rank;    // REEF_NONE for a helper
    uint32_t node;
    uint32_t pid;
    GArray *command;       // string ids
    GArray *setup;         // struct reef_fact; may be NULL
    uint32_t node_gpus;    // all on this node that the job may use; 0 if unknown
    uint32_t visible_gpus; // those of them that CUDA let this process use
    enum reef_ending ending;
    struct reef_status status; // the last one
    uint64_t begin_ns;
    uint64_t end_ns;
    uint32_t first_location; // its main thread; the others follow
    uint32_t location_count;
    uint64_t stored_bytes;
    uint64_t clock_reads_ticks; // what REEF_TIMED_CLOCK_READS reads of its clock took
    unsigned loss_effects;      // enum reef_loss_effect, of all its losses
    bool may_lack_tail;         // it may have recorded more after its last frames
    GArray *unrecorded;         // struct reef_unrecorded_messages, by time; may be NULL
    struct reef_sampling sampling;
    struct reef_id_map devices; // by CUDA's ordinal
    // In a crew, only its owner can read it. The others lack its maps and frames, and as a rule its modules.
    bool is_readable;
    const struct reef_id_map *maps; // one for each enum reef_reference
    GPtrArray *live_frames;         // GBytes; may be NULL
};

struct reef_loss {
    uint32_t rank;
    const char *kind;
    uint64_t count;
    const char *text;
    bool spoils; // events of a rank are missing, so the trace is not complete
};

struct reef_trace {
    char *path;
    struct reef_plain *plain; // NULL unless it is an OTF2 archive, plain or packed
    bool uses_mpi;
    bool has_checked_clocks;
    uint32_t ranks;
    uint32_t ranked_processes; // the ranks that left files
    uint64_t origin_ns;        // since 1970
    uint64_t duration_ns;
    uint32_t lost_region; // stands in for regions whose definition is gone; the last of all

    GPtrArray *strings;
    GPtrArray *groups;
    GPtrArray *modules;
    GArray *regions;
    GArray *comms;
    GArray *windows;
    GArray *files;
    GArray *nodes;
    GArray *devices;
    GArray *counters;
    GArray *stalls;
    GArray *sites;
    GArray *processes; // by rank, then the helpers. Ranks that left no files are absent
    GArray *locations;
    GArray *losses;           // those known without reading the events
    GHashTable *kept_places;  // see archive/kept_names.h
    GHashTable *id_maps;      // see reef_shared_id_maps
    GPtrArray *process_paths; // may be NULL
    GStringChunk *texts;
    struct reef_frame_shelf frame_shelf;
    struct reef_failure *failure; // shared with its views

    // Only in what reef_trace_in_view returns.
    const struct reef_view *view;
    GArray *chosen; // uint32_t: the view's processes that have a rank
};

// For a link to an anchor file, that file; else a copy of the path. Free it with g_free.
char *reef_follow_anchor_link(const char *path);

// All members of a crew open it together. One at which that fails must not go on with the crew.
struct reef_trace *reef_trace_open_with(const char *path, unsigned threads, GError **error);
static inline struct reef_trace *reef_trace_open(const char *path, GError **error)
{
    return reef_trace_open_with(path, 1, error);
}
void reef_trace_free(struct reef_trace *trace);

#define REEF_TRACE_ACCESSOR(function, type, array)                                   \
    static inline struct type *function(const struct reef_trace *trace, uint64_t id) \
    {                                                                                \
        return &g_array_index(trace->array, struct type, id);                        \
    }
REEF_TRACE_ACCESSOR(reef_region_at, reef_region, regions)
REEF_TRACE_ACCESSOR(reef_comm_at, reef_comm, comms)
REEF_TRACE_ACCESSOR(reef_window_at, reef_window, windows)
REEF_TRACE_ACCESSOR(reef_file_at, reef_file, files)
REEF_TRACE_ACCESSOR(reef_node_at, reef_node, nodes)
REEF_TRACE_ACCESSOR(reef_device_at, reef_device, devices)
REEF_TRACE_ACCESSOR(reef_site_at, reef_call_site, sites)
REEF_TRACE_ACCESSOR(reef_counter_at, reef_counter, counters)
REEF_TRACE_ACCESSOR(reef_process_at, reef_process, processes)
REEF_TRACE_ACCESSOR(reef_location_at, reef_location, locations)

static inline const char *reef_string_at(const struct reef_trace *trace, uint64_t id)
{
    return trace->strings->pdata[id];
}

// The names of the kinds of memory are every trace's first strings.
static inline enum reef_memory reef_memory_of(const struct reef_event *event,
                                              enum reef_attribute_id attribute)
{
    uint64_t string = reef_event_attribute(event, attribute, REEF_HOST);
    return string < REEF_FILE ? (enum reef_memory)string : REEF_HOST;
}

static inline const struct reef_comm *reef_comm_of_window(const struct reef_trace *trace, uint64_t window)
{
    return reef_comm_at(trace, reef_window_at(trace, window)->comm);
}

// The process with that rank, or NULL if it left no files.
const struct reef_process *reef_process_of_rank(const struct reef_trace *trace, uint32_t rank);

// Its position among the processes, or REEF_NONE.
uint32_t reef_process_index(const struct reef_trace *trace, uint32_t rank);

// Those whose events this member of the crew can read.
static inline struct reef_share reef_own_processes(const struct reef_trace *trace)
{
    return reef_share_of(reef_crew_member(), trace->processes->len);
}

// Whether its ranks ran on more than one node.
bool reef_spans_nodes(const struct reef_trace *trace);

// The position among a process's locations of the one with that local id; 0 if there is none.
uint32_t reef_location_index(const struct reef_trace *trace, const struct reef_process *process,
                             uint64_t local_id);

// The world rank that `rank` addresses as `peer` in a communicator, or REEF_NONE. The second is quick for the
// usual one, whose members are evenly spaced.
uint32_t reef_look_up_peer(const struct reef_comm *comm, uint32_t rank, uint64_t peer);
static inline uint32_t reef_comm_peer(const struct reef_comm *comm, uint32_t rank, uint64_t peer)
{
    const struct reef_group *group = comm->group;
    if (group && !comm->remote && group->range_count == 1 && peer < group->size)
        return (uint32_t)(group->ranges[0].first + group->ranges[0].stride * (int64_t)peer);
    return reef_look_up_peer(comm, rank, peer);
}

// Its name, or the one that Vampir would give it. Free with g_free.
char *reef_comm_label(const struct reef_trace *trace, uint32_t comm);

// Members, of both sides together.
uint32_t reef_comm_size(const struct reef_comm *comm);

#endif
