#include "archive/crew.h"

#include "archive/courier.h"

#include <sched.h>

uint32_t reef_crew_size(void)
{
    return (uint32_t)reef_courier_world()->size;
}

uint32_t reef_crew_member(void)
{
    return (uint32_t)reef_courier_world()->member;
}

unsigned reef_threads_of_chief(unsigned threads)
{
    cpu_set_t allowed;
    if (!reef_is_chief() || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return threads;
    return MAX(threads,
               MIN(threads * (unsigned)reef_courier_world()->on_this_node, (unsigned)CPU_COUNT(&allowed)));
}

// Rounds up, so that the chief has the first item.
static uint32_t first_of(uint64_t member, uint32_t items)
{
    return (uint32_t)((member * items + reef_crew_size() - 1) / reef_crew_size());
}

struct reef_share reef_share_of(uint32_t member, uint32_t items)
{
    return (struct reef_share){first_of(member, items), first_of(member + 1ULL, items)};
}

uint32_t reef_owner_of(uint32_t item, uint32_t items)
{
    return (uint32_t)((uint64_t)item * reef_crew_size() / items);
}

static GByteArray *or_empty(GByteArray *parcel)
{
    return parcel ? parcel : g_byte_array_new();
}

static void send_and_free(uint32_t member, int tag, GByteArray *parcel)
{
    reef_courier_await(reef_courier_send(member, tag, parcel));
    g_clear_pointer(&parcel, g_byte_array_unref);
}

static GQueue sent_to_self;

void reef_crew_send(uint32_t member, GByteArray *parcel)
{
    if (member == reef_crew_member())
        g_queue_push_tail(&sent_to_self, parcel);
    else
        send_and_free(member, REEF_TAG_DIRECT, parcel);
}

GByteArray *reef_crew_receive(uint32_t member)
{
    return member == reef_crew_member() ? or_empty(g_queue_pop_head(&sent_to_self))
                                        : reef_courier_receive(member, REEF_TAG_DIRECT);
}

// Members form a binomial tree. The parent of a place lies this far before it, and its children at each
// smaller power of two after it.
static uint32_t reach_of(uint32_t place)
{
    return place ? place & -place : 1U << g_bit_storage(reef_crew_size());
}

GByteArray *reef_crew_broadcast(uint32_t member, GByteArray *parcel)
{
    uint32_t size = reef_crew_size();
    uint32_t place = (reef_crew_member() + size - member) % size;
    if (place > 0) {
        g_clear_pointer(&parcel, g_byte_array_unref);
        parcel = reef_courier_receive((member + place - reach_of(place)) % size, REEF_TAG_TOGETHER);
    }
    for (uint32_t step = reach_of(place) / 2; step > 0; step /= 2)
        if (place + step < size)
            reef_courier_await(reef_courier_send((member + place + step) % size, REEF_TAG_TOGETHER, parcel));
    return or_empty(parcel);
}

void reef_crew_exchange(GByteArray **parcels)
{
    uint32_t size = reef_crew_size();
    uint32_t self = reef_crew_member();
    g_autofree struct reef_delivery **deliveries = g_new(struct reef_delivery *, size);
    g_autofree GByteArray **sent = g_new(GByteArray *, size);
    for (uint32_t step = 1; step < size; step++) {
        uint32_t to = (self + step) % size;
        sent[step] = parcels[to];
        deliveries[step] = reef_courier_send(to, REEF_TAG_TOGETHER, sent[step]);
    }
    // To await the deliveries only at the end would be a little faster, but fills MPI's shared buffers.
    for (uint32_t step = 1; step < size; step++) {
        uint32_t from = (self + size - step) % size;
        parcels[from] = reef_courier_receive(from, REEF_TAG_TOGETHER);
        reef_courier_await(deliveries[step]);
        g_clear_pointer(&sent[step], g_byte_array_unref);
    }
    parcels[self] = or_empty(parcels[self]);
}

GByteArray *reef_crew_combine(GByteArray *parcel, reef_crew_combiner *combine)
{
    uint32_t self = reef_crew_member();
    parcel = or_empty(parcel);
    for (uint32_t step = 1; step < reach_of(self) && self + step < reef_crew_size(); step *= 2) {
        g_autoptr(GByteArray) later = reef_courier_receive(self + step, REEF_TAG_TOGETHER);
        combine(parcel, later);
    }
    if (self > 0)
        send_and_free(self - reach_of(self), REEF_TAG_TOGETHER, g_steal_pointer(&parcel));
    return reef_crew_broadcast(0, parcel);
}

static void append(GByteArray *parcel, const GByteArray *later)
{
    g_byte_array_append(parcel, later->data, later->len);
}

GByteArray *reef_crew_join(GByteArray *parcel)
{
    return reef_crew_combine(parcel, append);
}

void reef_crew_meet(void)
{
    g_byte_array_unref(reef_crew_join(NULL));
}

static void add(GByteArray *parcel, const GByteArray *later)
{
    uint64_t *numbers = (void *)parcel->data;
    for (size_t i = 0; i < parcel->len / sizeof *numbers; i++)
        numbers[i] += ((const uint64_t *)(void *)later->data)[i];
}

static void keep_larger(GByteArray *parcel, const GByteArray *later)
{
    uint64_t *numbers = (void *)parcel->data;
    for (size_t i = 0; i < parcel->len / sizeof *numbers; i++)
        numbers[i] = MAX(numbers[i], ((const uint64_t *)(void *)later->data)[i]);
}

static void combine_numbers(uint64_t *numbers, size_t count, reef_crew_combiner *combine)
{
    enum { MOST_AT_ONCE = 1 << 15 };
    for (size_t at = 0; reef_crew_size() > 1 && at < count; at += MOST_AT_ONCE) {
        guint size = (guint)(MIN(count - at, MOST_AT_ONCE) * sizeof *numbers);
        g_autoptr(GByteArray) all =
            reef_crew_combine(g_byte_array_append(g_byte_array_new(), (void *)(numbers + at), size), combine);
        // Zeros that were never written take no memory.
        if (memcmp(numbers + at, all->data, size) != 0)
            memcpy(numbers + at, all->data, size);
    }
}

void reef_crew_sum(uint64_t *numbers, size_t count)
{
    combine_numbers(numbers, count, add);
}

void reef_crew_max(uint64_t *numbers, size_t count)
{
    combine_numbers(numbers, count, keep_larger);
}
