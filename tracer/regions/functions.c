// The hooks that -finstrument-functions calls. Without us they are libc's, which do nothing.
#include "tracer/core/loss.h"
#include "tracer/core/ranges.h"
#include "tracer/mpi/dispatch.h"
#include "tracer/regions/code.h"
#include "tracer/regions/filter.h"

#include <stdlib.h>

// The C++ library's, if the program is linked to that.
extern char *__cxa_demangle(const char *symbol, char *buffer, size_t *size, int *status)
    __attribute__((weak));

static bool is_wanted(const char *symbol)
{
    if (!reef_settings.functions)
        return true;
    bool is_mangled = strncmp(symbol, "_Z", 2) == 0;
    char *demangled = is_mangled && __cxa_demangle ? __cxa_demangle(symbol, NULL, NULL, NULL) : NULL;
    bool admits = reef_filter_admits(reef_settings.functions, symbol, demangled);
    if (demangled)
        free(demangled);
    reef_count_loss(REEF_LOSS_FUNCTIONS_FILTERED, !admits);
    return admits;
}

static struct reef_code_kind functions = {
    .role = OTF2_REGION_ROLE_FUNCTION, .paradigm = OTF2_PARADIGM_COMPILER, .is_wanted = is_wanted};

// The collector may itself call an instrumented function, such as the program's own malloc.
static uint32_t region_of(const void *function, bool may_attach)
{
    if (reef_in_mpi || reef_lock_is_mine() || !(reef_self || (may_attach && reef_thread_attach())))
        return REEF_NONE;
    return reef_code_region(&functions, (uintptr_t)function);
}

REEF_EXPORT void __cyg_profile_func_enter(void *function, void *caller)
{
    (void)caller;
    uint32_t region = region_of(function, true);
    if (region != REEF_NONE)
        reef_range_push_region(&functions, function, region, REEF_NONE);
}

REEF_EXPORT void __cyg_profile_func_exit(void *function, void *caller)
{
    (void)caller;
    if (region_of(function, false) != REEF_NONE)
        reef_range_pop_tagged(&functions, function);
}
