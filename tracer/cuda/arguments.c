#include "tracer/cuda/arguments.h"

#include "tracer/cuda/memory.h"
#include "tracer/cuda/unified.h"

enum action { ALLOCATES, ALLOCATES_ROWS, REGISTERS, FREES, COPIES, COPIES_2D, COPIES_3D, SYNCHRONISES };

// Each argument that we read takes a machine word. These are their positions from 1, or 0 for none.
struct reef_signature {
    const char *name;
    enum action action;
    uint8_t to;
    uint8_t from;
    uint8_t bytes;
    uint8_t stream;
    uint8_t event;
    enum reef_memory memory;
    bool outlives_context;
};

// clang-format off
static const struct reef_signature signatures[] = {
    {"cuMemAlloc_v2",            ALLOCATES,      .to = 1, .bytes = 2, .memory = REEF_DEVICE},
    {"cuMemAllocPitch_v2",       ALLOCATES_ROWS, .to = 1, .memory = REEF_DEVICE},
    {"cuMemAllocAsync",          ALLOCATES,      .to = 1, .bytes = 2, .memory = REEF_DEVICE, .outlives_context = true},
    {"cuMemAllocFromPoolAsync",  ALLOCATES,      .to = 1, .bytes = 2, .memory = REEF_DEVICE, .outlives_context = true},
    {"cuMemAllocManaged",        ALLOCATES,      .to = 1, .bytes = 2, .memory = REEF_MANAGED},
    {"cuMemAllocHost_v2",        ALLOCATES,      .to = 1, .bytes = 2, .memory = REEF_PINNED},
    {"cuMemHostAlloc",           ALLOCATES,      .to = 1, .bytes = 2, .memory = REEF_PINNED},
    {"cuMemHostRegister_v2",     REGISTERS,      .to = 1, .bytes = 2, .memory = REEF_PINNED},
    {"cuMemMap",                 REGISTERS,      .to = 1, .bytes = 2, .memory = REEF_DEVICE, .outlives_context = true},
    {"cuMemFree_v2",             FREES,          .to = 1},
    {"cuMemFreeAsync",           FREES,          .to = 1},
    {"cuMemFreeHost",            FREES,          .to = 1},
    {"cuMemHostUnregister",      FREES,          .to = 1},
    {"cuMemUnmap",               FREES,          .to = 1, .bytes = 2},
    {"cuMemcpy",                 COPIES,         .to = 1, .from = 2, .bytes = 3},
    {"cuMemcpyAsync",            COPIES,         .to = 1, .from = 2, .bytes = 3},
    {"cuMemcpyHtoD_v2",          COPIES,         .to = 1, .from = 2, .bytes = 3},
    {"cuMemcpyHtoDAsync_v2",     COPIES,         .to = 1, .from = 2, .bytes = 3},
    {"cuMemcpyDtoH_v2",          COPIES,         .to = 1, .from = 2, .bytes = 3},
    {"cuMemcpyDtoHAsync_v2",     COPIES,         .to = 1, .from = 2, .bytes = 3},
    {"cuMemcpyDtoD_v2",          COPIES,         .to = 1, .from = 2, .bytes = 3},
    {"cuMemcpyDtoDAsync_v2",     COPIES,         .to = 1, .from = 2, .bytes = 3},
    {"cuMemcpyPeer",             COPIES,         .to = 1, .from = 3, .bytes = 5},
    {"cuMemcpyPeerAsync",        COPIES,         .to = 1, .from = 3, .bytes = 5},
    {"cuMemcpyHtoA_v2",          COPIES,         .from = 3, .bytes = 4},
    {"cuMemcpyHtoAAsync_v2",     COPIES,         .from = 3, .bytes = 4},
    {"cuMemcpyAtoH_v2",          COPIES,         .to = 1, .bytes = 4},
    {"cuMemcpyAtoHAsync_v2",     COPIES,         .to = 1, .bytes = 4},
    {"cuMemcpy2D_v2",            COPIES_2D,      .to = 1},
    {"cuMemcpy2DUnaligned_v2",   COPIES_2D,      .to = 1},
    {"cuMemcpy2DAsync_v2",       COPIES_2D,      .to = 1},
    {"cuMemcpy3D_v2",            COPIES_3D,      .to = 1},
    {"cuMemcpy3DAsync_v2",       COPIES_3D,      .to = 1},
    {"cuMemcpy3DPeer",           COPIES_3D,      .to = 1},
    {"cuMemcpy3DPeerAsync",      COPIES_3D,      .to = 1},
    {"cuStreamSynchronize",      SYNCHRONISES,   .stream = 1},
    {"cuStreamWaitEvent",        SYNCHRONISES,   .stream = 1, .event = 2},
    {"cuEventRecord",            SYNCHRONISES,   .stream = 2, .event = 1},
    {"cuEventRecordWithFlags",   SYNCHRONISES,   .stream = 2, .event = 1},
    {"cuEventSynchronize",       SYNCHRONISES,   .event = 1},
};
// clang-format on

const struct reef_signature *reef_signature_of(const char *name)
{
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (strcmp(signatures[i].name, name) == 0)
            return &signatures[i];
    return NULL;
}

bool reef_signature_is_vital(const struct reef_signature *signature)
{
    return signature->action != SYNCHRONISES;
}

static void *pointer_at(const CUpti_CallbackData *call, unsigned position)
{
    void *pointer = NULL;
    if (position > 0)
        memcpy(&pointer, (void *const *)call->functionParams + position - 1, sizeof pointer);
    return pointer;
}

static uint64_t number_at(const CUpti_CallbackData *call, unsigned position)
{
    return (uintptr_t)pointer_at(call, position);
}

static void note_allocation(const struct reef_signature *signature, const CUpti_CallbackData *call)
{
    enum { PITCH = 2, ROWS = 4 };
    struct reef_allocation allocation = {
        .address = signature->action == REGISTERS ? number_at(call, signature->to)
                                                  : *(const uint64_t *)pointer_at(call, signature->to),
        .bytes = signature->action == ALLOCATES_ROWS
                     ? *(const size_t *)pointer_at(call, PITCH) * number_at(call, ROWS)
                     : number_at(call, signature->bytes),
        .memory = signature->memory,
        .context = signature->outlives_context ? NULL : call->context,
    };
    if (call->context)
        reef_cupti.GetDeviceId(call->context, &allocation.device);
    reef_memory_allocated(allocation, call->correlationId);
    if (signature->memory == REEF_MANAGED)
        reef_unified_memory_is_used();
}

// One end of a copy of rows or layers.
struct pitched {
    CUmemorytype type;
    const void *host;
    CUdeviceptr device;
    size_t x;
    size_t y;
    size_t z;
    size_t pitch;
    size_t height;
};

static const void *first_byte(struct pitched end)
{
    uintptr_t base = end.type == CU_MEMORYTYPE_HOST ? (uintptr_t)end.host : end.device;
    uintptr_t first = base + (end.z * end.height + end.y) * end.pitch + end.x;
    return end.type == CU_MEMORYTYPE_ARRAY ? NULL : (const void *)first; // NOLINT(performance-no-int-to-ptr)
}

static void read_pitched(struct pitched from, struct pitched to, const size_t extent[3],
                         struct reef_call_facts *facts)
{
    facts->from = first_byte(from);
    facts->to = first_byte(to);
    bool reads_host = facts->from && reef_memory_at((uintptr_t)facts->from).memory <= REEF_PINNED;
    const struct pitched *end = reads_host || !facts->to ? &from : &to;
    if (extent[1] > 0 && extent[2] > 0)
        facts->bytes = ((extent[2] - 1) * end->height + extent[1] - 1) * end->pitch + extent[0];
}

#define PITCHED(copy, end, z, height)                                                  \
    ((struct pitched){(copy)->end##MemoryType, (copy)->end##Host, (copy)->end##Device, \
                      (copy)->end##XInBytes, (copy)->end##Y, z, (copy)->end##Pitch, height})

static void read_copy(const struct reef_signature *signature, const CUpti_CallbackData *call,
                      struct reef_call_facts *facts)
{
    _Static_assert(offsetof(CUDA_MEMCPY3D, Depth) == offsetof(CUDA_MEMCPY3D_PEER, Depth),
                   "they are laid out alike");
    const CUDA_MEMCPY2D *rows = pointer_at(call, signature->to);
    const CUDA_MEMCPY3D *layers = pointer_at(call, signature->to);
    if (signature->action == COPIES) {
        facts->from = pointer_at(call, signature->from);
        facts->to = pointer_at(call, signature->to);
        facts->bytes = number_at(call, signature->bytes);
    } else if (signature->action == COPIES_2D) {
        read_pitched(PITCHED(rows, src, 0, 0), PITCHED(rows, dst, 0, 0),
                     (const size_t[]){rows->WidthInBytes, rows->Height, 1}, facts);
    } else {
        read_pitched(PITCHED(layers, src, layers->srcZ, layers->srcHeight),
                     PITCHED(layers, dst, layers->dstZ, layers->dstHeight),
                     (const size_t[]){layers->WidthInBytes, layers->Height, layers->Depth}, facts);
    }
}

void reef_arguments_read(const struct reef_signature *signature, const CUpti_CallbackData *call,
                         bool has_own_stream, struct reef_call_facts *facts)
{
    // Once the call returns, another thread may be given the address. Until it has, the arguments may be bad.
    if (call->callbackSite == CUPTI_API_ENTER) {
        if (signature->action == FREES)
            reef_memory_freed(number_at(call, signature->to), number_at(call, signature->bytes),
                              call->correlationId);
        return;
    }
    if (*(const CUresult *)call->functionReturnValue != CUDA_SUCCESS || signature->action == FREES)
        return;
    if (signature->action < FREES) {
        note_allocation(signature, call);
    } else if (signature->action != SYNCHRONISES) {
        read_copy(signature, call, facts);
    } else {
        facts->event = number_at(call, signature->event);
        if (signature->stream)
            reef_cupti.GetStreamIdEx(call->context, pointer_at(call, signature->stream), has_own_stream,
                                     &facts->stream);
    }
}
