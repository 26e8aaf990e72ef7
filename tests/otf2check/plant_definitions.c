#include "plant.h"

enum { MACHINE_NODE, HOST_NODE, DEVICE_NODE };

/* Strings are written before their users, so all but the ranks' names are listed here. */
static const char *const texts[] = {"",
                                    "MPI",
                                    "CUDA",
                                    "Pthread",
                                    "POSIX",
                                    "Comm ${id}",
                                    "Win ${id}",
                                    "machine",
                                    "node",
                                    "CUDA Device",
                                    "other",
                                    "CUDA Context 1",
                                    "Master thread",
                                    "CUDA[0:7] lane 2",
                                    "CUDART",
                                    "CUDA_KERNEL",
                                    "CUDA_MEMSET",
                                    "main",
                                    "MPI_Init",
                                    "MPI_Finalize",
                                    "MPI_Sendrecv",
                                    "MPI_Isend",
                                    "MPI_Irecv",
                                    "MPI_Wait",
                                    "MPI_Bcast",
                                    "MPI_Ibarrier",
                                    "MPI_Put",
                                    "MPI_Win_fence",
                                    "cudaLaunchKernel",
                                    "scale<\"\\\">",
                                    "memset",
                                    "CUDA_GROUP",
                                    "CUDA_WINDOW",
                                    "MPI_COMM_WORLD",
                                    "MPI_COMM_SELF",
                                    "ProcessId"};

OTF2_StringRef text(const char *wanted)
{
    for (OTF2_StringRef id = 0; id < G_N_ELEMENTS(texts); id++)
        if (g_str_equal(texts[id], wanted))
            return id;
    g_error("\"%s\" is not among the texts", wanted);
}

OTF2_StringRef text_unless(const char *flaw, const char *sound_text)
{
    return text(planted(flaw) ? "other" : sound_text);
}

static OTF2_StringRef rank_name(uint32_t rank)
{
    return G_N_ELEMENTS(texts) + rank;
}

static void write_strings(OTF2_GlobalDefWriter *writer, uint32_t ranks)
{
    for (OTF2_StringRef id = 0; id < G_N_ELEMENTS(texts); id++)
        OTF2_GlobalDefWriter_WriteString(writer, id, texts[id]);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        g_autofree char *name = g_strdup_printf("MPI Rank %u", rank);
        OTF2_GlobalDefWriter_WriteString(writer, rank_name(rank), name);
    }
    if (planted("id-gap"))
        OTF2_GlobalDefWriter_WriteString(writer, rank_name(ranks + 1), "");
    if (planted("defined-twice"))
        OTF2_GlobalDefWriter_WriteString(writer, EMPTY_STRING, "");
}

static void write_paradigms(OTF2_GlobalDefWriter *writer)
{
    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_MPI, text("MPI"), OTF2_PARADIGM_CLASS_PROCESS);
    OTF2_GlobalDefWriter_WriteParadigmProperty(writer, OTF2_PARADIGM_MPI,
                                               OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, OTF2_TYPE_STRING,
                                               (OTF2_AttributeValue){.stringRef = text("Comm ${id}")});
    OTF2_GlobalDefWriter_WriteParadigmProperty(writer, OTF2_PARADIGM_MPI,
                                               OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE, OTF2_TYPE_STRING,
                                               (OTF2_AttributeValue){.stringRef = text("Win ${id}")});
    OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_CUDA, text("CUDA"),
                                       OTF2_PARADIGM_CLASS_ACCELERATOR);
    if (!planted("paradigm-definition/property"))
        OTF2_GlobalDefWriter_WriteParadigmProperty(writer, OTF2_PARADIGM_CUDA,
                                                   OTF2_PARADIGM_PROPERTY_RMA_ONLY, OTF2_TYPE_UINT8,
                                                   (OTF2_AttributeValue){.uint8 = OTF2_TRUE});
    if (!planted("paradigm-definition/missing"))
        OTF2_GlobalDefWriter_WriteParadigm(writer, OTF2_PARADIGM_PTHREAD, text("Pthread"),
                                           OTF2_PARADIGM_CLASS_THREAD_CREATE_WAIT);
    OTF2_GlobalDefWriter_WriteIoParadigm(writer, 0, text("POSIX"), text("POSIX"),
                                         OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_OS, 0, NULL,
                                         NULL, NULL);
}

static void write_system_tree(OTF2_GlobalDefWriter *writer, uint32_t ranks)
{
    OTF2_StringRef machine_name =
        planted("undefined-reference/late-string") ? rank_name(ranks) : EMPTY_STRING;
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, MACHINE_NODE, machine_name, text("machine"), NONE);
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writer, MACHINE_NODE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, HOST_NODE, EMPTY_STRING,
                                             text_unless("system-tree/class", "node"), MACHINE_NODE);
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writer, HOST_NODE, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, DEVICE_NODE, EMPTY_STRING, text("CUDA Device"),
                                             HOST_NODE);
    if (!planted("system-tree/domain"))
        OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(writer, DEVICE_NODE,
                                                       OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE);
}

static void write_location_groups(OTF2_GlobalDefWriter *writer, uint32_t ranks)
{
    for (uint32_t rank = 0; rank < ranks; rank++)
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, rank,
                                                rank_name(planted("rank-group/name") ? 0 : rank),
                                                OTF2_LOCATION_GROUP_TYPE_PROCESS, HOST_NODE, NONE);
    OTF2_GlobalDefWriter_WriteLocationGroup(writer, ranks,
                                            planted("rank-group/outsider") ? rank_name(0) : text("other"),
                                            OTF2_LOCATION_GROUP_TYPE_PROCESS, HOST_NODE, NONE);
    for (uint32_t rank = 0; rank < ranks; rank++)
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, ranks + 1 + rank,
                                                text_unless("context-name", "CUDA Context 1"),
                                                OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, DEVICE_NODE, rank);
    if (planted("accelerator-creator"))
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, 2 * ranks + 1, text("CUDA Context 1"),
                                                OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, DEVICE_NODE, ranks + 1);
}

static void write_locations(OTF2_GlobalDefWriter *writer, const struct job *job)
{
    for (uint32_t rank = 0; rank < job->ranks; rank++) {
        const uint64_t *events = job->event_counts[rank];
        uint64_t master_events = events[MASTER] + planted("event-count/too-high");
        uint64_t stream_events = events[STREAM] - planted("event-count/too-low");
        OTF2_GlobalDefWriter_WriteLocation(writer, location_id(rank, MASTER), text("Master thread"),
                                           OTF2_LOCATION_TYPE_CPU_THREAD, master_events, rank);
        OTF2_GlobalDefWriter_WriteLocation(writer, location_id(rank, WORKER), text("other"),
                                           OTF2_LOCATION_TYPE_CPU_THREAD, events[WORKER], rank);
        OTF2_GlobalDefWriter_WriteLocation(writer, location_id(rank, STREAM),
                                           text_unless("stream-name", "CUDA[0:7] lane 2"),
                                           OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, stream_events,
                                           planted("stream-group") ? rank : job->ranks + 1 + rank);
    }
    OTF2_GlobalDefWriter_WriteLocation(writer, job->ranks + planted("location-id"), text("Master thread"),
                                       OTF2_LOCATION_TYPE_CPU_THREAD, 0, job->ranks);
}

static void write_region(OTF2_GlobalDefWriter *writer, enum region id, const char *name, OTF2_RegionRole role,
                         OTF2_Paradigm paradigm, const char *file)
{
    OTF2_GlobalDefWriter_WriteRegion(writer, id, text(name), text(name), EMPTY_STRING, role, paradigm,
                                     OTF2_REGION_FLAG_NONE, text(file), 0, 0);
}

static void write_mpi_region(OTF2_GlobalDefWriter *writer, enum region id, const char *name,
                             OTF2_RegionRole role)
{
    write_region(writer, id, name, role, OTF2_PARADIGM_MPI, planted("region-file/mpi") ? "" : "MPI");
}

static void write_regions(OTF2_GlobalDefWriter *writer)
{
    write_region(writer, MAIN, "main", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER, "");
    write_mpi_region(writer, INIT, "MPI_Init", OTF2_REGION_ROLE_FUNCTION);
    write_mpi_region(writer, FINALIZE, "MPI_Finalize", OTF2_REGION_ROLE_FUNCTION);
    write_mpi_region(writer, SENDRECV, "MPI_Sendrecv", OTF2_REGION_ROLE_POINT2POINT);
    write_mpi_region(writer, ISEND, "MPI_Isend", OTF2_REGION_ROLE_POINT2POINT);
    write_mpi_region(writer, IRECV, "MPI_Irecv", OTF2_REGION_ROLE_POINT2POINT);
    write_mpi_region(writer, WAIT, "MPI_Wait", OTF2_REGION_ROLE_FUNCTION);
    write_mpi_region(writer, BCAST, "MPI_Bcast",
                     planted("mpi-role") ? OTF2_REGION_ROLE_FUNCTION : OTF2_REGION_ROLE_COLL_ONE2ALL);
    write_mpi_region(writer, IBARRIER, "MPI_Ibarrier", OTF2_REGION_ROLE_BARRIER);
    write_mpi_region(writer, PUT, "MPI_Put", OTF2_REGION_ROLE_RMA);
    write_mpi_region(writer, FENCE, "MPI_Win_fence", OTF2_REGION_ROLE_FUNCTION);
    write_region(writer, LAUNCH, "cudaLaunchKernel", OTF2_REGION_ROLE_WRAPPER, OTF2_PARADIGM_CUDA,
                 planted("region-file/cuda-call") ? "CUDA" : "CUDART");
    write_region(writer, KERNEL, "scale<\"\\\">",
                 planted("region-file/kernel") ? OTF2_REGION_ROLE_CODE : OTF2_REGION_ROLE_FUNCTION,
                 OTF2_PARADIGM_CUDA, "CUDA_KERNEL");
    write_region(writer, MEMSET, "memset", OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_CUDA, "CUDA_MEMSET");
}

static void write_values_and_files(OTF2_GlobalDefWriter *writer)
{
    const OTF2_StringRef name = text("other");
    const OTF2_MetricMemberRef member = 0;
    OTF2_GlobalDefWriter_WriteMetricMember(writer, member, name, EMPTY_STRING, OTF2_METRIC_TYPE_OTHER,
                                           OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0,
                                           EMPTY_STRING);
    OTF2_GlobalDefWriter_WriteMetricClass(writer, MEMORY_METRIC, 1, &member, OTF2_METRIC_ASYNCHRONOUS,
                                          OTF2_RECORDER_KIND_CPU);
    OTF2_GlobalDefWriter_WriteParameter(writer, BLOCKS_PARAMETER, name, OTF2_PARAMETER_TYPE_UINT64);
    OTF2_GlobalDefWriter_WriteAttribute(writer, PROCESS_ID_ATTRIBUTE, text("ProcessId"), EMPTY_STRING,
                                        OTF2_TYPE_UINT64);
    OTF2_GlobalDefWriter_WriteAttribute(writer, STREAM_ATTRIBUTE, name, EMPTY_STRING, OTF2_TYPE_LOCATION);
    OTF2_GlobalDefWriter_WriteCallingContext(writer, MAIN_CONTEXT, MAIN, NONE, NONE);
    OTF2_GlobalDefWriter_WriteInterruptGenerator(writer, TIMER, name, OTF2_INTERRUPT_GENERATOR_MODE_TIME,
                                                 OTF2_BASE_DECIMAL, -6, 1000);
    OTF2_GlobalDefWriter_WriteIoRegularFile(writer, 0, name, HOST_NODE);
    OTF2_GlobalDefWriter_WriteIoHandle(writer, LOG_HANDLE, name, 0, 0, OTF2_IO_HANDLE_FLAG_NONE, NONE, NONE);
}

void write_definitions(OTF2_GlobalDefWriter *writer, const struct job *job)
{
    if (!planted("clock-properties"))
        OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, FIRST_TICK, LAST_TICK - FIRST_TICK,
                                                  OTF2_UNDEFINED_TIMESTAMP);
    write_strings(writer, job->ranks);
    write_paradigms(writer);
    write_system_tree(writer, job->ranks);
    if (planted("definition-order") || planted("undefined-reference/late-string"))
        OTF2_GlobalDefWriter_WriteString(writer, rank_name(job->ranks), "late");
    write_location_groups(writer, job->ranks);
    write_locations(writer, job);
    write_regions(writer);
    write_groups(writer, job->ranks);
    write_comms_and_windows(writer, job->ranks);
    write_values_and_files(writer);
}
