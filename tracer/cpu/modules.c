#include "tracer/cpu/modules.h"

#include "tracer/core/store.h"
#include "tracer/core/ticks.h"

#include <dlfcn.h>

// Generated code is in no module, and searching for it again at every sample would be costly.
enum { REMEMBERED_MISSES = 64, MISS_SPAN_BITS = 12, SEARCHES_SAVED = 64 };

struct reef_module_slot reef_modules[REEF_MODULE_SLOTS];
_Atomic uint32_t reef_unloads;
_Atomic uint32_t reef_modules_defined;

static _Atomic uint32_t used_slots;
static struct miss {
    uintptr_t span;
    unsigned credit;
} misses[REMEMBERED_MISSES];

static void empty(struct reef_module_slot *slot, uint32_t generation)
{
    if (generation % 2 == 1)
        atomic_compare_exchange_strong(&slot->generation, &generation, generation + 1);
}

void reef_modules_start(void)
{
    for (uint32_t i = 0; i < used_slots; i++)
        empty(&reef_modules[i], reef_modules[i].generation);
}

bool reef_module_check(struct reef_module_slot *slot)
{
    uint32_t generation = slot->generation;
    uint32_t unloads = reef_unloads;
    if (generation % 2 == 0 || !reef_image_is_loaded(&slot->image)) {
        empty(slot, generation);
        return false;
    }
    if (slot->checked_at != unloads)
        slot->checked_at = unloads;
    return true;
}

static struct reef_module_slot *find_known(uintptr_t address)
{
    for (struct reef_module_slot *slot = reef_modules; slot < reef_modules + used_slots; slot++)
        if (slot->generation % 2 == 1 && slot->image.start <= address && address < slot->image.end &&
            reef_module_check(slot))
            return slot;
    return NULL;
}

// Whatever overlaps a new module is gone. If it comes back, it must be defined anew.
static struct reef_module_slot *make_room_for(const struct reef_image *image)
{
    static uint32_t evictions;
    struct reef_module_slot *vacant = NULL;
    for (struct reef_module_slot *slot = reef_modules; slot < reef_modules + used_slots; slot++) {
        if (slot->image.start < image->end && image->start < slot->image.end)
            empty(slot, slot->generation);
        if (slot->generation % 2 == 0)
            vacant = slot;
    }
    if (!vacant)
        vacant =
            &reef_modules[used_slots < REEF_MODULE_SLOTS ? used_slots++ : evictions++ % REEF_MODULE_SLOTS];
    empty(vacant, vacant->generation);
    return vacant;
}

static bool is_plumbing(const char *path)
{
    static const char *const names[] = {"/libcupti.so",  "/libcuda.so",    "/libcudart.so", "/libmpi.so",
                                        "/libmpi_mpifh", "/libmpi_usempi", "/libmpi_cxx",   "/libmpich",
                                        "/libmpifort",   "/libmpicxx"};
    const char *name = strrchr(path, '/');
    for (size_t i = 0; name && i < sizeof names / sizeof *names; i++)
        if (strncmp(name, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

static struct reef_module_slot *discover(uintptr_t address)
{
    static struct reef_image_file file;
    static struct reef_image image;
    struct miss *miss = &misses[(address >> MISS_SPAN_BITS) % REMEMBERED_MISSES];
    if (miss->span == address >> MISS_SPAN_BITS && miss->credit > 0) {
        miss->credit--;
        return NULL;
    }
    uint32_t unloads = reef_unloads;
    if (!reef_find_image(address, &image, &file) ||
        !reef_define(REEF_DEFINE_MODULE,
                     REEF_NUMBERS(reef_ticks(), image.start, image.end - image.start,
                                  image.start - image.bias, image.role, file.size, file.modified_ns),
                     REEF_TEXTS(file.path, file.build_id))) {
        *miss = (struct miss){address >> MISS_SPAN_BITS, SEARCHES_SAVED};
        return NULL;
    }
    struct reef_module_slot *slot = make_room_for(&image);
    slot->image = image;
    slot->is_plumbing = image.role == REEF_MODULE_COLLECTOR || is_plumbing(file.path);
    slot->checked_at = unloads;
    slot->generation++;
    reef_modules_defined++;
    return slot;
}

struct reef_module_slot *reef_module_at(uintptr_t address, bool may_wait)
{
    struct reef_module_slot *slot = find_known(address);
    if (slot)
        return slot;
    if (may_wait)
        reef_lock();
    else if (!reef_lock_if_free())
        return NULL;
    slot = find_known(address);
    if (!slot)
        slot = discover(address);
    reef_unlock();
    return slot;
}

// Unlike dlopen, this does not depend on who calls it.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
REEF_EXPORT int dlclose(void *handle)
{
    static void *_Atomic next;
    int result = ((int (*)(void *))reef_next_symbol(&next, "dlclose"))(handle);
    reef_unloads++;
    return result;
}
