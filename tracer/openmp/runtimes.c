#include "tracer/openmp/runtimes.h"

#include "tracer/core/lookup.h"
#include "tracer/regions/code.h"
#include "tracer/regions/module.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>

static struct reef_gomp_runtime linked;
static pthread_once_t linked_once = PTHREAD_ONCE_INIT;

// Those loaded later. They are kept loaded, so their entries stay valid.
enum { MOST_RUNTIMES = 256 };
static struct reef_gomp_runtime runtimes[MOST_RUNTIMES];
static uint32_t runtime_count;
static struct reef_address_map by_caller;

static void describe(struct reef_gomp_runtime *runtime, void *library)
{
#define X(name) runtime->name = dlsym(library, "GOMP_" #name);
    REEF_GOMP_FUNCTIONS(X)
#undef X
    // The same search could also reach an LLVM runtime that merely lies behind GCC's.
    struct reef_code_module module;
    runtime->has_ompt = reef_code_module_at((uintptr_t)runtime->barrier, &module) &&
                        reef_code_module_holds(&module, (uintptr_t)dlsym(library, "__kmpc_fork_call"));
}

static void find_linked(void)
{
    int saved_errno = errno;
    if (dlsym(RTLD_NEXT, "GOMP_barrier"))
        describe(&linked, RTLD_NEXT);
    dlerror();
    errno = saved_errno;
}

void reef_gomp_resolve(void)
{
    pthread_once(&linked_once, find_linked);
}

static bool is_ours(uintptr_t address)
{
    struct reef_code_module ours;
    return reef_code_module_at((uintptr_t)is_ours, &ours) && reef_code_module_holds(&ours, address);
}

static uintptr_t bound_import_in(const struct reef_code_module *module, ElfW(Sxword) table, ElfW(Sxword) size)
{
    const ElfW(Sym) *symbols = reef_dynamic_table(module, DT_SYMTAB);
    const char *names = reef_dynamic_table(module, DT_STRTAB);
    const ElfW(Rela) *relocations = reef_dynamic_table(module, table);
    size_t count =
        symbols && names && relocations ? reef_dynamic_entry(module, size) / sizeof *relocations : 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        if (strncmp(name, "omp_", strlen("omp_")) != 0 && strncmp(name, "GOMP_", strlen("GOMP_")) != 0)
            continue;
        uintptr_t target = *(const uintptr_t *)(module->bias + relocations[i].r_offset);
        if (target && !reef_code_module_holds(module, target) && !is_ours(target))
            return target;
    }
    return 0;
}

// Where the loader has bound the module's other OpenMP calls, or 0. Ours must go to the same runtime, or each
// thread of the team would take itself for the only one.
static uintptr_t bound_import(const struct reef_code_module *module)
{
    uintptr_t target = bound_import_in(module, DT_JMPREL, DT_PLTRELSZ);
    return target ? target : bound_import_in(module, DT_RELA, DT_RELASZ);
}

// The GOMP_barrier of that library or of one that it needs, or 0.
static uintptr_t barrier_through(void *library)
{
    uintptr_t barrier = library ? (uintptr_t)dlsym(library, "GOMP_barrier") : 0;
    if (library)
        dlclose(library);
    return is_ours(barrier) ? 0 : barrier;
}

static void *open_module_at(uintptr_t address)
{
    struct reef_code_module module;
    return reef_code_module_at(address, &module) && module.name[0]
               ? dlopen(module.name, RTLD_LAZY | RTLD_NOLOAD)
               : NULL;
}

static const struct reef_gomp_runtime *adopt(uintptr_t barrier)
{
    void *library = open_module_at(barrier);
    if (!library)
        return NULL;
    struct reef_gomp_runtime found;
    describe(&found, library);
    reef_lock();
    uint32_t index = 0;
    while (index < runtime_count && runtimes[index].barrier != found.barrier)
        index++;
    if (index == runtime_count && index < MOST_RUNTIMES)
        runtimes[runtime_count++] = found;
    reef_unlock();
    return index < MOST_RUNTIMES ? &runtimes[index] : NULL;
}

// In the loader's order: what is bound already, the global scope, the caller's own libraries.
static const struct reef_gomp_runtime *search(uintptr_t caller, uintptr_t import)
{
    uintptr_t barrier = barrier_through(open_module_at(import));
    if (!barrier)
        barrier = (uintptr_t)dlsym(RTLD_NEXT, "GOMP_barrier");
    if (!barrier)
        barrier = barrier_through(open_module_at(caller));
    if (!barrier)
        barrier = barrier_through(reef_find_private_library("GOMP_barrier"));
    const struct reef_gomp_runtime *runtime = adopt(barrier);
    dlerror();
    return runtime;
}

static const struct reef_gomp_runtime *find_slowly(uintptr_t caller, const struct reef_gomp_runtime *current)
{
    struct reef_code_module module;
    uintptr_t import = reef_code_module_at(caller, &module) && !is_ours(caller) ? bound_import(&module) : 0;
    // A team may run in a library's constructor, and its workers would then wait in dlopen for ever.
    bool stays = current && (!import || (reef_code_module_at(import, &module) &&
                                         reef_code_module_holds(&module, (uintptr_t)current->barrier)));
    int saved_errno = errno;
    const struct reef_gomp_runtime *runtime = stays ? current : search(caller, import);
    errno = saved_errno;
    reef_lock();
    if (runtime)
        reef_address_store(&by_caller, caller, reef_unloads,
                           stays && !import ? REEF_NONE : (uint32_t)(runtime - runtimes));
    reef_unlock();
    return runtime;
}

const struct reef_gomp_runtime *reef_gomp_runtime_for(uintptr_t caller,
                                                      const struct reef_gomp_runtime *current)
{
    reef_gomp_resolve();
    if (linked.barrier)
        return &linked;
    uint32_t index;
    bool is_known = reef_address_find(&by_caller, caller, reef_unloads, &index);
    if (is_known && index != REEF_NONE)
        return &runtimes[index];
    return is_known && current ? current : find_slowly(caller, current);
}
