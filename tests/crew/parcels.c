// Uses every function of archive/crew.h and desk.h, with parcels whose bytes follow from who sent them.
// Usage: parcels MODULE [MEMBER-THAT-FAILS]
#include "archive/courier.h"
#include "archive/desk.h"

#include <dlfcn.h>
#include <stdio.h>

enum { PIECE = 4 << 20, ASKERS = 3, QUESTIONS = 40 };
static const guint sizes[] = {0, 1, 70000, PIECE, 2 * PIECE + 1};

static GByteArray *parcel_of(uint32_t seed, guint size)
{
    GByteArray *parcel = g_byte_array_set_size(g_byte_array_new(), size);
    for (guint i = 0; i < size; i++)
        parcel->data[i] = (uint8_t)(seed + i + i / PIECE);
    return parcel;
}

static void expect(GByteArray *parcel, uint32_t seed, guint size)
{
    g_autoptr(GByteArray) expected = parcel_of(seed, size);
    g_assert_cmpmem(parcel->data, parcel->len, expected->data, expected->len);
    g_byte_array_unref(parcel);
}

static void pass_parcels(uint32_t self, uint32_t members, guint size)
{
    if (self > 0)
        expect(reef_crew_receive(self - 1), self - 1, size);
    if (self + 1 < members)
        reef_crew_send(self + 1, parcel_of(self, size));
    uint32_t root = (size + 1) % members;
    expect(reef_crew_broadcast(root, self == root ? parcel_of(root, size) : NULL), root, size);
    g_autofree GByteArray **parcels = g_new(GByteArray *, members);
    for (uint32_t to = 0; to < members; to++)
        parcels[to] = parcel_of(16 * self + to, size);
    reef_crew_exchange(parcels);
    for (uint32_t from = 0; from < members; from++)
        expect(parcels[from], 16 * from + self, size);
}

static void combine(uint32_t self, uint32_t members)
{
    uint64_t numbers[] = {self, self};
    reef_crew_sum(&numbers[0], 1);
    reef_crew_max(&numbers[1], 1);
    g_assert_cmpuint(numbers[0], ==, members * (members - 1) / 2);
    g_assert_cmpuint(numbers[1], ==, members - 1);
    expect(reef_crew_join(parcel_of(2 * self, 2)), 0, 2 * members);
    for (uint32_t items = 0; items < 20; items++)
        for (uint32_t item = 0; item < items; item++) {
            struct reef_share share = reef_share_of(reef_owner_of(item, items), items);
            g_assert_true(share.first <= item && item < share.end);
        }
}

static GByteArray *answer(void *context, const GByteArray *question)
{
    (void)context;
    return parcel_of(question->data[0] + reef_crew_member(), question->len * 1000);
}

static void *ask(void *asker)
{
    for (uint32_t i = 1; i <= QUESTIONS; i++) {
        uint32_t seed = GPOINTER_TO_UINT(asker) * QUESTIONS + i;
        uint32_t member = seed % reef_crew_size();
        expect(reef_desk_ask(member, parcel_of(seed, i)), seed + member, i * 1000);
    }
    return NULL;
}

static void abandon(const char *message)
{
    if (message)
        fputs(message, stderr);
}

int main(int argc, char **argv)
{
    const struct reef_mpi_module *module =
        dlsym(dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL), REEF_MPI_MODULE_SYMBOL);
    bool is_open = reef_courier_open(module, (struct reef_courier_failure){abandon, 2});
    uint32_t self = reef_crew_member();
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        pass_parcels(self, reef_crew_size(), sizes[i]);
    combine(self, reef_crew_size());

    GThread *askers[ASKERS];
    reef_desk_open(answer, NULL);
    for (guint i = 0; i < ASKERS; i++)
        askers[i] = g_thread_new("asker", ask, GUINT_TO_POINTER(i));
    if (argc > 2 && g_ascii_strtoull(argv[2], NULL, 10) == self)
        reef_courier_fail("failed amid the questions\n");
    for (guint i = 0; i < ASKERS; i++)
        g_thread_join(askers[i]);
    reef_desk_close();
    if (reef_is_chief())
        printf("%u members\n", reef_crew_size());
    if (is_open)
        reef_courier_close();
    return 0;
}
