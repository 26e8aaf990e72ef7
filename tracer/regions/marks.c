// The collector's end of <reeftrace/regions.h> and of the library for Kokkos.
#undef _FORTIFY_SOURCE // libc's header would define confstr inline
#include "tracer/regions/marks.h"

#include "tracer/core/ranges.h"

#include <unistd.h>

static const struct reef_region_kind user = {"USER", OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_USER};
static const struct reef_region_kind kokkos = {"KOKKOS", OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_KOKKOS};

#define LABEL(kind, name) (&(struct reef_label){&(kind), NULL, (name) && (name)[0] ? (name) : "(unnamed)"})

static void user_begin(const char *name)
{
    reef_range_push(&user, LABEL(user, name));
}

static void user_end(void)
{
    reef_range_pop(&user);
}

static void user_mark(const char *name)
{
    reef_range_mark(LABEL(user, name));
}

static void kokkos_push(const void *scope, const char *name)
{
    reef_range_push(scope, LABEL(kokkos, name));
}

static void kokkos_mark(const char *name)
{
    reef_range_mark(LABEL(kokkos, name));
}

static uint64_t kokkos_start(const char *name)
{
    return reef_range_start(LABEL(kokkos, name));
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): libc's names are reserved
REEF_EXPORT size_t confstr(int name, char *answer, size_t size)
{
    static const struct reeftrace_calls_ user_calls = {user_begin, user_end, user_mark};
    static const struct reef_kokkos_calls kokkos_calls = {kokkos_push, reef_range_pop, kokkos_mark,
                                                          kokkos_start, reef_range_end};
    static void *_Atomic next;
    const void *calls = name == REEFTRACE_QUESTION_    ? (const void *)&user_calls
                        : name == REEF_KOKKOS_QUESTION ? (const void *)&kokkos_calls
                                                       : NULL;
    if (!calls || !answer || size != sizeof calls)
        return ((__typeof__(&confstr))reef_next_symbol(&next, "confstr"))(name, answer, size);
    memcpy(answer, &calls, sizeof calls);
    return sizeof calls;
}
