// The numbers of the traced MPI calls, and the macros that expand their parameter lists.
#ifndef REEF_MPI_CALLS_H
#define REEF_MPI_CALLS_H

#define REEF_UNWRAP(...) __VA_ARGS__

// REEF_MAP(f, (a, b)) is f(a), f(b).
#define REEF_MAP(f, list) REEF_MAP_LIST(f, REEF_UNWRAP list)
#define REEF_MAP_LIST(f, ...) \
    REEF_MAP_PICK(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0)(f, __VA_ARGS__)
#define REEF_MAP_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, count, ...) REEF_MAP_##count
#define REEF_MAP_1(f, first) f(first)
#define REEF_MAP_2(f, first, ...) f(first), REEF_MAP_1(f, __VA_ARGS__)
#define REEF_MAP_3(f, first, ...) f(first), REEF_MAP_2(f, __VA_ARGS__)
#define REEF_MAP_4(f, first, ...) f(first), REEF_MAP_3(f, __VA_ARGS__)
#define REEF_MAP_5(f, first, ...) f(first), REEF_MAP_4(f, __VA_ARGS__)
#define REEF_MAP_6(f, first, ...) f(first), REEF_MAP_5(f, __VA_ARGS__)
#define REEF_MAP_7(f, first, ...) f(first), REEF_MAP_6(f, __VA_ARGS__)
#define REEF_MAP_8(f, first, ...) f(first), REEF_MAP_7(f, __VA_ARGS__)
#define REEF_MAP_9(f, first, ...) f(first), REEF_MAP_8(f, __VA_ARGS__)
#define REEF_MAP_10(f, first, ...) f(first), REEF_MAP_9(f, __VA_ARGS__)
#define REEF_MAP_11(f, first, ...) f(first), REEF_MAP_10(f, __VA_ARGS__)
#define REEF_MAP_12(f, first, ...) f(first), REEF_MAP_11(f, __VA_ARGS__)
#define REEF_MAP_13(f, first, ...) f(first), REEF_MAP_12(f, __VA_ARGS__)

enum reef_mpi_call {
#define EACH(name, ...) REEF_CALL_##name,
#include "tracer/mpi/each_call.def"
    REEF_MPI_CALLS
};

#endif
