// A rank's clocks and definitions.
#include "process.h"

#include <glib.h>
#include <otf2/OTF2_Definitions.h>

#define UPTIME_NS 86400000000000ULL
#define EPOCH_NS 1700000000000000000ULL

static uint64_t monotonic_ns(const struct process *self, uint64_t true_ns)
{
    return UPTIME_NS * (1 + node_of(self->job, self->rank) % 100) + true_ns +
           (uint64_t)drifted_ns(self->job, &self->clock, true_ns);
}

// A counter of 3 GHz, in ticks of four cycles.
uint64_t ticks_at(const struct process *self, uint64_t true_ns)
{
    return monotonic_ns(self, true_ns) * 3 / 4;
}

static void note_status(struct process *self, uint64_t true_ns, uint64_t stages)
{
    bool has_leapt = stages && node_of(self->job, self->rank) % 2;
    uint64_t elapsed_ns = monotonic_ns(self, true_ns) - monotonic_ns(self, 0);
    uint64_t ticks = ticks_at(self, true_ns);
    define_status(&self->files,
                  (struct reef_status){.ticks = ticks,
                                       .monotonic_ns = ticks * 4 / 3,
                                       .realtime_ns = EPOCH_NS + (uint64_t)self->clock.offset_ns +
                                                      elapsed_ns + (has_leapt ? self->job->leap_ns : 0),
                                       .stages = stages,
                                       .cpu_ns = true_ns - process_start_ns(self->job, self->rank),
                                       .peak_rss = 200 << 20,
                                       .frames_written = self->files.frames});
}

static void define_regions(struct process *self)
{
    static const struct {
        const char *name;
        const char *file;
        OTF2_RegionRole role;
        OTF2_Paradigm paradigm;
    } regions[REGIONS] = {
        [INIT] = {"MPI_Init", REEF_FILE_MPI, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI},
        [FINALIZE] = {"MPI_Finalize", REEF_FILE_MPI, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI},
        [IRECV] = {"MPI_Irecv", REEF_FILE_MPI, OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI},
        [ISEND] = {"MPI_Isend", REEF_FILE_MPI, OTF2_REGION_ROLE_POINT2POINT, OTF2_PARADIGM_MPI},
        [WAITALL] = {"MPI_Waitall", REEF_FILE_MPI, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_MPI},
        [ALLREDUCE] = {"MPI_Allreduce", REEF_FILE_MPI, OTF2_REGION_ROLE_COLL_ALL2ALL, OTF2_PARADIGM_MPI},
        [BCAST] = {"MPI_Bcast", REEF_FILE_MPI, OTF2_REGION_ROLE_COLL_ONE2ALL, OTF2_PARADIGM_MPI},
        [COMPUTE] = {"compute", "USER", OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_USER},
        [LAUNCH] = {"cudaLaunchKernel", REEF_FILE_CUDA_RUNTIME, OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA},
        [MEMCPY] = {"cudaMemcpyAsync", REEF_FILE_CUDA_RUNTIME, OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA},
        [SYNCHRONIZE] = {"cudaStreamSynchronize", REEF_FILE_CUDA_RUNTIME, OTF2_REGION_ROLE_WRAPPER,
                         OTF2_PARADIGM_CUDA},
        [STENCIL] = {"_Z7stencilPdPKdi", REEF_FILE_KERNEL, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA},
        [PACK] = {"_Z9pack_haloPdPKdi", REEF_FILE_KERNEL, OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA},
    };
    for (uint32_t id = 0; id < (self->job->has_gpus ? REGIONS : FIRST_GPU_REGION); id++)
        define(&self->files, REEF_DEFINE_REGION, REEF_NUMBERS(id, regions[id].role, regions[id].paradigm),
               REEF_TEXTS(regions[id].name, regions[id].file));
}

// Each rank has a GPU of its own.
static void define_gpu(struct process *self)
{
    enum { MULTIPROCESSORS = 132, WARPS = 64, WARP_SIZE = 32, CONTEXT = 1, DEFAULT_STREAM = 7 };
    struct process_writer *files = &self->files;
    uint32_t device = self->rank % self->job->per_node;
    g_autofree char *uuid = g_strdup_printf("GPU-%08x", self->rank);
    define(files, REEF_DEFINE_DEVICE, REEF_NUMBERS(device, MULTIPROCESSORS, WARPS, WARP_SIZE),
           REEF_TEXTS("Made-up GPU", uuid));
    define(files, REEF_DEFINE_CONTEXT, REEF_NUMBERS(CONTEXT, device, DEFAULT_STREAM), REEF_NO_TEXTS);
    define(files, REEF_DEFINE_GPU_LANE,
           REEF_NUMBERS(GPU_LOCATION, device, CONTEXT, GPU_STREAM, 0, REEF_LOCATION_STREAM), REEF_NO_TEXTS);
    define(files, REEF_DEFINE_COMM,
           REEF_NUMBERS(GPU_COPIES, REEF_COMM_GPU, REEF_NONE, 0, REEF_NONE, REEF_NONE), REEF_NO_TEXTS);
    define(files, REEF_DEFINE_WINDOW, REEF_NUMBERS(COPY_WINDOW, GPU_COPIES, 0), REEF_NO_TEXTS);
    for (enum reef_memory memory = REEF_HOST; memory <= REEF_DEVICE; memory++)
        define(files, REEF_DEFINE_STRING, REEF_NUMBERS(memory), REEF_TEXTS(reef_memory_name(memory)));
}

void begin_process(struct process *self, const char *folder)
{
    const struct job *job = self->job;
    uint32_t rank = self->rank;
    uint32_t row = job->extent[0];
    uint64_t start_ns = process_start_ns(job, rank);
    self->clock = clock_of_node(job, node_of(job, rank));
    self->files = open_process(folder, rank);
    self->correlation = 0;
    g_autofree char *host = g_strdup_printf("node%u", node_of(job, rank));
    define(&self->files, REEF_DEFINE_PROCESS,
           REEF_NUMBERS(1000 + rank % job->per_node, 1, REEF_CLOCK_CPU_COUNTER, rank, job->ranks),
           REEF_TEXTS(host, host, "stencil"));
    note_status(self, start_ns, 0);
    define(&self->files, REEF_DEFINE_RANK, REEF_NUMBERS(rank, job->ranks), REEF_NO_TEXTS);
    define_regions(self);
    define(&self->files, REEF_DEFINE_COMM, REEF_NUMBERS(WORLD, REEF_COMM_WORLD), REEF_NO_TEXTS);
    define_split(&self->files, MY_ROW, WORLD, MY_ROW, rank - rank % row, 1, row);
    define_split(&self->files, MY_COLUMN, WORLD, MY_COLUMN, rank % row, row, job->ranks / row);
    stream_start(&self->thread, &self->files, 0, REEF_SOURCE_INLINE, ticks_at(self, start_ns));
    if (job->has_gpus) {
        define_gpu(self);
        stream_start(&self->gpu, &self->files, GPU_LOCATION, REEF_SOURCE_CUPTI,
                     ticks_at(self, compute_start_ns(job, rank, 0)));
    }
}

void end_process(struct process *self)
{
    stream_finish(&self->thread);
    if (self->job->has_gpus)
        stream_finish(&self->gpu);
    note_status(self, job_end_ns(self->job),
                REEF_STAGE_MPI_STARTED | REEF_STAGE_MPI_FINALIZED | REEF_STAGE_EXITED |
                    (self->job->has_gpus ? REEF_STAGE_GPU_STARTED | REEF_STAGE_GPU_FLUSHED : 0));
    close_process(&self->files);
}
