// Labels its kernels, regions and sections as Kokkos programs do.
#include <Kokkos_Core.hpp>
#include <Kokkos_Profiling_ProfileSection.hpp>

#include <cstdio>
#include <cstdlib>

int main(int argc, char **argv)
{
#ifdef WITH_ARGUMENTS
    Kokkos::InitArguments own_choice;
    own_choice.tool_lib = argc > 1 ? argv[1] : "";
    Kokkos::ScopeGuard kokkos(own_choice);
#else
    Kokkos::ScopeGuard kokkos(argc, argv);
#endif
    Kokkos::View<long *> values("values", 100);
    Kokkos::Profiling::ProfilingSection section("first half");
    long sum = 0;
    section.start();
    for (int step = 0; step < 4; step++) {
        Kokkos::Profiling::pushRegion("time step");
        Kokkos::parallel_for(
            "fill", 100, KOKKOS_LAMBDA(int i) { values(i) += i; });
        if (step == 1)
            section.stop();
        Kokkos::parallel_reduce(
            "add up", 100, KOKKOS_LAMBDA(int i, long &part) { part += values(i); }, sum);
        Kokkos::Profiling::popRegion();
    }
    Kokkos::Profiling::markEvent("finished");
    std::printf("%ld\n", sum);
}
