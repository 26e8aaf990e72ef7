/* Marks regions of a C or C++ program for reeftrace. There is nothing to link: without the tracer, each call
 * costs a test and does nothing.
 *
 *     reeftrace_begin("solve");           {
 *     solve();                                reeftrace::region solving("solve");
 *     reeftrace_end();                        solve();
 *                                         }
 *
 * Names are copied, and NULL counts as "(unnamed)". Define REEFTRACE_DISABLE to compile the calls away.
 */
#ifndef REEFTRACE_REGIONS_H
#define REEFTRACE_REGIONS_H

#include <errno.h>
#include <stddef.h>

#define REEFTRACE_INLINE_ static __inline__ __attribute__((__unused__, __no_instrument_function__))

/* The tracer answers confstr for this name with the address of its table, which only ever grows. A weak
 * symbol would not do: in an executable that is not position-independent, the linker makes it null for good.
 */
#define REEFTRACE_QUESTION_ 0x72656566

#ifdef __cplusplus
extern "C" {
#endif

struct reeftrace_calls_ {
    void (*begin)(const char *);
    void (*end)(void);
    void (*mark)(const char *);
};

/* Under a name of ours, because <unistd.h> hides it from strict ISO C. */
size_t reeftrace_ask_(int name, void *answer, size_t size) __asm__("confstr");

REEFTRACE_INLINE_ const struct reeftrace_calls_ *reeftrace_calls_now_(void)
{
    static const struct reeftrace_calls_ none = {0, 0, 0};
#ifdef REEFTRACE_DISABLE
    return &none;
#else
    static const struct reeftrace_calls_ *known;
    const struct reeftrace_calls_ *calls = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!calls) {
        int saved_errno = errno;
        if (reeftrace_ask_(REEFTRACE_QUESTION_, &calls, sizeof(void *)) != sizeof(void *))
            calls = &none;
        errno = saved_errno;
        __atomic_store_n(&known, calls, __ATOMIC_RELAXED);
    }
    return calls;
#endif
}

/* Opens a region on the calling thread. */
REEFTRACE_INLINE_ void reeftrace_begin(const char *name)
{
    const struct reeftrace_calls_ *calls = reeftrace_calls_now_();
    if (calls->begin)
        calls->begin(name);
}

/* Closes the calling thread's innermost one, if there is any. */
REEFTRACE_INLINE_ void reeftrace_end(void)
{
    const struct reeftrace_calls_ *calls = reeftrace_calls_now_();
    if (calls->end)
        calls->end();
}

/* Marks a moment. */
REEFTRACE_INLINE_ void reeftrace_mark(const char *name)
{
    const struct reeftrace_calls_ *calls = reeftrace_calls_now_();
    if (calls->mark)
        calls->mark(name);
}

#ifdef __cplusplus
}

namespace reeftrace
{
/* Lasts to the end of its scope. */
class region
{
  public:
    __attribute__((__no_instrument_function__)) explicit region(const char *name)
    {
        reeftrace_begin(name);
    }
    __attribute__((__no_instrument_function__)) ~region()
    {
        reeftrace_end();
    }

  private:
    region(const region &);
    region &operator=(const region &);
};
} /* namespace reeftrace */
#endif

#endif
