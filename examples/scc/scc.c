/* Finds the strongly connected components of a graph of 2^SCALE vertices: it trims the vertices that lie on
 * no cycle, and searches forward and backward from pivots.
 *
 *     mpirun -n 2 scc-cuda [--scale SCALE] [--fix NAME]... [--check]
 *
 * Without --fix it is as naive as a first attempt. --check compares every vertex with serial Tarjan. */
#include "search.h"
#include "tarjan.h"

#include <getopt.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_SCALE = 24, LEAST_SCALE = 2, MOST_SCALE = 28 };

struct options {
    int scale;
    unsigned fixes;
    bool checks;
};

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        perror("scc");
        exit(EXIT_FAILURE);
    }
    return memory;
}

/* Returns 0 for a name that is none. */
static unsigned parse_fix(const char *name)
{
    static const char *const names[] = {"copies", "messages", "generation", "allocation",
                                        "blocks", "pinning",  "waiting"};
    for (unsigned i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(name, names[i]) == 0)
            return 1U << i;
    return strcmp(name, "all") == 0 ? ~0U : 0;
}

static bool parse_options(int argc, char **argv, struct options *options)
{
    static const struct option known[] = {{"scale", required_argument, NULL, 's'},
                                          {"fix", required_argument, NULL, 'f'},
                                          {"check", no_argument, NULL, 'c'},
                                          {0}};
    *options = (struct options){.scale = DEFAULT_SCALE};
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        char *end = NULL;
        long scale = option == 's' ? strtol(optarg, &end, 10) : 0;
        if (end && *end == '\0' && scale >= LEAST_SCALE && scale <= MOST_SCALE)
            options->scale = (int)scale;
        else if (option == 'f' && parse_fix(optarg))
            options->fixes |= parse_fix(optarg);
        else if (option == 'c')
            options->checks = true;
        else
            return false;
    }
    return optind == argc;
}

static struct share share_out(const struct options *options, int rank, int ranks)
{
    uint64_t vertices = 1ULL << options->scale;
    uint32_t first = (uint32_t)(vertices * rank / ranks);
    struct share share = {.scale = options->scale,
                          .vertices = (uint32_t)vertices,
                          .first = first,
                          .count = (uint32_t)(vertices * (rank + 1) / ranks) - first,
                          .fixes = options->fixes};
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_rank(node, &share.rank_on_node);
    MPI_Comm_free(&node);
    return share;
}

static void describe(const uint32_t *components, uint32_t vertices)
{
    uint32_t count = 0;
    uint32_t with_first = 0;
    for (uint32_t vertex = 0; vertex < vertices; vertex++) {
        count += components[vertex] == vertex;
        with_first += components[vertex] == 0;
    }
    printf("vertices %u\ncomponents %u\nwith_vertex_0 %u\n", vertices, count, with_first);
}

static bool agrees_with_tarjan(const uint32_t *components, struct share share)
{
    struct edges *out = allocate(share.vertices, sizeof *out);
    uint32_t *expected = allocate(share.vertices, sizeof *expected);
    make_edges(out, 0, share.vertices, share.scale, false);
    double start = MPI_Wtime();
    tarjan(out, share.vertices, expected);
    double seconds = MPI_Wtime() - start;
    uint64_t edges = 0;
    uint32_t wrong = 0;
    for (uint32_t vertex = 0; vertex < share.vertices; vertex++) {
        wrong += components[vertex] != expected[vertex];
        for (int slot = 0; slot < SLOTS; slot++)
            edges += out[vertex].to[slot] != NO_VERTEX;
    }
    printf("edges %llu\ntarjan_seconds %.3f\nwrong %u\n", (unsigned long long)edges, seconds, wrong);
    free(expected);
    free(out);
    return wrong == 0;
}

int main(int argc, char **argv)
{
    int rank;
    int ranks;
    struct options options;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (!parse_options(argc, argv, &options) || ranks > 1 << options.scale) {
        if (rank == 0)
            fprintf(stderr,
                    "usage: %s [--scale %d..%d] [--fix NAME]... [--check]    with a vertex for each rank\n"
                    "NAME: copies, messages, generation, allocation, blocks, pinning, waiting, or all\n",
                    argv[0], LEAST_SCALE, MOST_SCALE);
        MPI_Finalize();
        return 2;
    }

    struct share share = share_out(&options, rank, ranks);
    struct part *part = part_create(share);
    uint32_t *components = rank == 0 ? allocate(share.vertices, sizeof *components) : NULL;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    int sweeps = search(part, share);
    if (components) {
        part_download(part, components);
        printf("sweeps %d\nsearch_seconds %.3f\n", sweeps, MPI_Wtime() - start);
        describe(components, share.vertices);
    }
    part_destroy(part);
    bool is_right = !components || !options.checks || agrees_with_tarjan(components, share);

    free(components);
    MPI_Finalize();
    return is_right ? 0 : 1;
}
