// MPI programs that keep their own account of what they do, for the tests to hold the trace against.
// Each rank writes it to account.RANK in the current folder.
#ifndef SCENARIO_H
#define SCENARIO_H

#include <mpi.h>
#include <stdbool.h>

// GCC takes MPICH's MPI_STATUSES_IGNORE for an array that is too short.
#if defined(MPICH) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wstringop-overflow"
#endif

// TRY counts a call and returns its result; CALL ends the job if that is an error. COUNTED makes the
// large-count variant of the call in the build for those.
#define TRY(name, ...) (count_call("MPI_" #name), MPI_##name(__VA_ARGS__))
#define CALL(name, ...) REQUIRE(TRY(name, __VA_ARGS__) == MPI_SUCCESS)
#ifdef LARGE_COUNTS
#define COUNTED(name, ...) CALL(name##_c, __VA_ARGS__)
typedef MPI_Count count_type;
typedef MPI_Aint displacement_type;
#else
#define COUNTED(name, ...) CALL(name, __VA_ARGS__)
typedef int count_type;
typedef int displacement_type;
#endif

#define REQUIRE(condition) require(condition, __FILE__, __LINE__)

// Open MPI 5 has most of MPI 4, but calls itself 3.1.
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_MPI_4
#endif

enum { RANKS = 3, ROOM = 1024 };

// This rank, and its neighbours in a ring of MPI_COMM_WORLD.
extern int rank, next, previous;

void count_call(const char *name);
void require(bool condition, const char *file, int line);
void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void note_message(int world_receiver, int tag, long long bytes);
void wait_for(MPI_Request *request);

void point_to_point(void);
void requests(void);
void request_order(void);
void freed_receive(void);
void polls(void);
void slow_polls(void);
void collectives(void);
void neighbours(void);
void communicators(void);
void failures(void);
void aborting_handler(void);
void one_sided(void);
void files(void);
void threads(void);
void mpi_4(void);
void wildcard_exchange(void);
void session(void);

#endif
