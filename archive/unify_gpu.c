// Recognises the devices and NCCL communicators that several processes share.
#include "archive/unify.h"

enum { MOST_ORDINALS = 1024 };

// Under CUDA_VISIBLE_DEVICES every rank may call its own GPU number 0.
static uint32_t free_number(struct reef_loader *loader, uint32_t node, uint32_t wanted)
{
    for (uint32_t key[] = {node, wanted};; key[1]++) {
        bool added;
        reef_loader_intern(loader->device_numbers, key, sizeof key, 0, &added);
        if (added)
            return key[1];
    }
}

static uint32_t add_device(struct reef_unifier *unifier, uint64_t ordinal, struct reef_device device)
{
    struct reef_loader *loader = unifier->loader;
    struct reef_id_map *map = &unifier->found->process.devices;
    ordinal = MIN(ordinal, MOST_ORDINALS);
    device.node = unifier->found->process.node;
    uint64_t key[] = {device.node, device.uuid[0] ? (uintptr_t)device.uuid : 0, device.uuid[0] ? 0 : ordinal};
    bool added;
    uint32_t id =
        reef_loader_intern(loader->device_ids, key, sizeof key, loader->trace->devices->len, &added);
    if (added) {
        device.number = free_number(loader, device.node, (uint32_t)ordinal);
        g_array_append_val(loader->trace->devices, device);
    }
    map->ids = g_renew(uint32_t, map->ids, MAX(map->count, ordinal + 1));
    while (map->count <= ordinal)
        map->ids[map->count++] = REEF_NONE;
    return map->ids[ordinal] = id;
}

uint32_t reef_unifier_device(struct reef_unifier *unifier, uint64_t ordinal)
{
    uint32_t known = reef_map_id(&unifier->found->process.devices, ordinal);
    return known != REEF_NONE ? known
                              : add_device(unifier, ordinal, (struct reef_device){.name = "", .uuid = ""});
}

static void add_described_device(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    add_device(unifier, reef_number(definition, 0),
               (struct reef_device){.name = reef_loader_text(unifier->loader, reef_text(definition, 0)),
                                    .uuid = reef_loader_text(unifier->loader, reef_text(definition, 1)),
                                    .multiprocessors = (uint32_t)reef_number(definition, 1),
                                    .warps_per_multiprocessor = (uint32_t)reef_number(definition, 2),
                                    .warp_size = (uint32_t)reef_number(definition, 3)});
}

static uint32_t intern_nccl_comm(struct reef_loader *loader, uint64_t identity, uint32_t size)
{
    uint64_t key[] = {REEF_COMM_NCCL, identity, size};
    bool added;
    uint32_t id =
        reef_loader_intern(loader->ids[REEF_REF_COMM], key, sizeof key, loader->trace->comms->len, &added);
    if (added) {
        g_autofree char *name = g_strdup_printf("NCCL %u", loader->nccl_comms++);
        struct reef_comm comm = {
            .kind = REEF_COMM_NCCL,
            .name = reef_loader_text(loader, name),
            .parent = REEF_NONE,
            .process = REEF_NONE,
            .nccl = {size, g_array_new(FALSE, FALSE, sizeof(uint32_t)), g_hash_table_new(NULL, NULL)},
        };
        g_array_append_val(loader->trace->comms, comm);
    }
    return id;
}

static void join_nccl_comm(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    struct reef_trace *trace = unifier->loader->trace;
    uint32_t id =
        intern_nccl_comm(unifier->loader, reef_number(definition, 1), (uint32_t)reef_number(definition, 2));
    const struct reef_comm *comm = reef_comm_at(trace, id);
    GArray *processes = comm->nccl.processes;
    uint32_t process = trace->processes->len;
    if (processes->len == 0 || g_array_index(processes, uint32_t, processes->len - 1) != process)
        g_array_append_val(processes, process);
    g_hash_table_insert(comm->nccl.positions, GUINT_TO_POINTER(reef_number(definition, 3)),
                        GUINT_TO_POINTER(processes->len - 1));
    reef_unifier_map(unifier, REEF_REF_COMM, reef_number(definition, 0), id);
}

static void add_stalls(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    const struct reef_id_map *regions = &unifier->maps[REEF_REF_REGION];
    uint32_t region = reef_map_id(regions, reef_number(definition, 0));
    unifier->unusable += region == REEF_NONE;
    for (size_t i = 0; region != REEF_NONE && i < definition->text_count; i++) {
        struct reef_stalls stalls = {region, reef_loader_text(unifier->loader, definition->texts[i]),
                                     reef_number(definition, 1 + i)};
        g_array_append_val(unifier->loader->trace->stalls, stalls);
    }
}

bool reef_unify_gpu_object(struct reef_unifier *unifier, const struct reef_definition *definition)
{
    switch (definition->type) {
    case REEF_DEFINE_DEVICE:
        add_described_device(unifier, definition);
        return true;
    case REEF_DEFINE_CONTEXT:
        g_hash_table_insert(unifier->default_streams, GUINT_TO_POINTER(reef_number(definition, 0)),
                            GUINT_TO_POINTER(reef_number(definition, 2)));
        return true;
    case REEF_DEFINE_NCCL_COMM:
        join_nccl_comm(unifier, definition);
        return true;
    case REEF_DEFINE_STALLS:
        add_stalls(unifier, definition);
        return true;
    default:
        return false;
    }
}
