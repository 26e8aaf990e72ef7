// For -finstrument-functions: static and template functions, recursion, and the ways to leave a function
// early.
#include <reeftrace/regions.h>

#include <csetjmp>
#include <cstdio>

extern "C" {
static int fibonacci(int n) // NOLINT(misc-no-recursion)
{
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}
}

namespace solver
{
template <typename T> T twice(T value)
{
    return 2 * value;
}

struct Step {
    int operator()(int value) const
    {
        return twice(value);
    }
};
} // namespace solver

static std::jmp_buf way_out;

static void jump()
{
    std::longjmp(way_out, 1);
}

static void land()
{
    if (setjmp(way_out) == 0)
        jump();
}

static void fail()
{
    throw 1;
}

static void start_timer()
{
    reeftrace_begin("timed");
}

int main()
{
    for (int i = 0; i < 3; i++)
        land();
    try {
        fail();
    } catch (int) {
        start_timer();
    }
    int result = solver::Step()(fibonacci(10));
    reeftrace_end();
    std::printf("%d\n", result);
}
