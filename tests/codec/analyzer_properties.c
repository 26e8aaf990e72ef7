// The analyzer's small algorithms, against slow and plain ways to the same answers.
#include "analyzer/histogram.h"
#include "analyzer/pairing/wait_graph.h"
#include "analyzer/shorten.h"
#include "analyzer/store/log.h"
#include "analyzer/store/shared_sort.h"
#include "analyzer/store/tape.h"
#include "analyzer/words.h"
#include "archive/demangle.h"
#include "archive/event.h"
#include "archive/format.h"

static GRand *dice;

static int by_value(const void *left, const void *right)
{
    return (*(const uint64_t *)left > *(const uint64_t *)right) -
           (*(const uint64_t *)left < *(const uint64_t *)right);
}

static void quantiles_are_within_one_percent(void)
{
    for (int round = 0; round < 300; round++) {
        uint64_t values[500];
        size_t count = (size_t)g_rand_int_range(dice, 1, G_N_ELEMENTS(values));
        struct reef_histogram parts[2] = {0};
        for (size_t i = 0; i < count; i++) {
            values[i] = ((uint64_t)g_rand_int(dice) << 32 | g_rand_int(dice)) >>
                        g_rand_int_range(dice, round % 64, 64);
            reef_histogram_add(&parts[g_rand_boolean(dice)], values[i]);
        }
        reef_histogram_merge(&parts[0], &parts[1]);
        qsort(values, count, sizeof *values, by_value);
        g_assert_cmpuint(parts[0].least, ==, values[0]);
        g_assert_cmpuint(parts[0].most, ==, values[count - 1]);
        for (unsigned percent = 1; percent <= 99; percent += 49) {
            uint64_t exact = values[(count * percent + 99) / 100 - 1];
            uint64_t found = reef_histogram_quantile(&parts[0], percent);
            g_assert_cmpuint(MAX(exact, found) - MIN(exact, found), <=, exact / 100);
        }
        reef_histogram_clear(&parts[0]);
        reef_histogram_clear(&parts[1]);
    }
}

enum { NODES = 10 };

// Leaves in `waits` who reaches whom through nodes that can never go on.
static void close_over_blocked(const bool *needs_any, bool waits[NODES][NODES])
{
    bool is_free[NODES] = {false};
    for (int turn = 0; turn < NODES * NODES; turn++) {
        int node = turn % NODES;
        bool any = false;
        bool all = true;
        for (int other = 0; other < NODES; other++) {
            any |= waits[node][other] && is_free[other];
            all &= !waits[node][other] || is_free[other];
        }
        is_free[node] = needs_any[node] ? any : all;
    }
    for (int pair = 0; pair < NODES * NODES; pair++)
        waits[pair / NODES][pair % NODES] &= !is_free[pair / NODES] && !is_free[pair % NODES];
    for (int via = 0; via < NODES; via++)
        for (int pair = 0; pair < NODES * NODES; pair++)
            waits[pair / NODES][pair % NODES] |= waits[pair / NODES][via] && waits[via][pair % NODES];
}

static void deadlocks_equal_the_transitive_closure(void)
{
    int deadlocked_pairs = 0;
    for (int round = 0; round < 3000; round++) {
        struct reef_wait_graph *graph = reef_wait_graph_new();
        bool needs_any[NODES];
        bool waits[NODES][NODES] = {{false}};
        for (int node = 0; node < NODES; node++)
            reef_wait_graph_add(graph,
                                (needs_any[node] = g_rand_boolean(dice)) ? REEF_NEEDS_ANY : REEF_NEEDS_ALL);
        for (int edge = 0; edge < round % 25; edge++) {
            uint32_t from = g_rand_int(dice) % NODES;
            uint32_t to = (from + 1 + g_rand_int(dice) % (NODES - 1)) % NODES;
            waits[from][to] = true;
            reef_wait_graph_link(graph, from, to);
        }
        g_autofree uint32_t *cycles = reef_wait_graph_cycles(graph);
        close_over_blocked(needs_any, waits);
        for (int pair = 0; pair < NODES * NODES; pair++) {
            int a = pair / NODES;
            int b = pair % NODES;
            g_assert_cmpint(cycles[a] != REEF_NONE && cycles[a] == cycles[b], ==, waits[a][b] && waits[b][a]);
            deadlocked_pairs += waits[a][b] && waits[b][a];
        }
        reef_wait_graph_free(graph);
    }
    g_assert_cmpint(deadlocked_pairs, >, 1000);
}

static void assert_words(char *words, const char *expected)
{
    g_assert_cmpstr(words, ==, expected);
    g_free(words);
}

static void amounts_have_three_digits(void)
{
    assert_words(reef_words_for_time(999), "999 ns");
    assert_words(reef_words_for_time(9996), "10.0 us");
    assert_words(reef_words_for_time(999600), "1.00 ms");
    assert_words(reef_words_for_time(1500000000000), "25.0 min");
    assert_words(reef_words_for_time(9000000000000), "2.5 h");
    assert_words(reef_words_for_bytes(123456789), "123 MB");
    assert_words(reef_words_for_count(1234567), "1,234,567");
}

static void names_lose_what_tells_least(void)
{
    const char *name = "void at::native::vectorized_elementwise_kernel<4, at::native::(anonymous namespace)::"
                       "FillFunctor<float>, std::array<char*, 1ul> >(int, at::native::FillFunctor<float>)";
    assert_words(reef_shorten_name(name, 200), name);
    assert_words(reef_shorten_name(name, 95),
                 "at::native::vectorized_elementwise_kernel<4, FillFunctor<float>, array<char*, 1ul> >(...)");
    assert_words(reef_shorten_name(name, 80),
                 "at::native::vectorized_elementwise_kernel<4, FillFunctor<...>, array<...> >(...)");
    assert_words(reef_shorten_name(name, 70),
                 "vectorized_elementwise_kernel<4, FillFunctor<...>, array<...> >(...)");
    assert_words(reef_shorten_name(name, 60), "vectorized_elementwise_kernel<4, FillFunctor, array>");
    assert_words(reef_shorten_name("äöüäöüäöüäöüäöüäöüäöü", 12), "äöüäöü...äöü");
}

static void long_symbols_demangle_and_bombs_do_not(void)
{
    g_autofree char *word = g_strnfill(12000, 'k');
    g_autofree char *symbol = g_strdup_printf("_Z12000%si", word);
    g_autofree char *name = g_strconcat(word, "(int)", NULL);
    assert_words(reef_demangle(symbol), name);

    // Each parameter is a pair of the one before, so the name doubles 34 times.
    g_autoptr(GString) bomb = g_string_new("_Z1f1pIiiE");
    for (int i = 0; i < 34; i++) {
        char digit = (char)(i < 10 ? '0' + i : 'A' + i - 10);
        g_string_append_printf(bomb, "S_IS%c_S%c_E", digit, digit);
    }
    assert_words(reef_demangle(bomb->str), bomb->str);
}

// Each time comes twice, and the pairs straddle the ends of blocks.
static uint64_t time_of_record(uint64_t number)
{
    return 10 + (number + 1) / 2 * 3;
}

static void search_log(struct reef_spill *spill, const struct reef_log *logs, uint64_t count, uint32_t cached)
{
    struct reef_log_cache *cache = reef_log_cache_new(spill, NULL, cached);
    for (int round = 0; round < 3000; round++) {
        uint64_t which = g_rand_boolean(dice);
        uint64_t near = (uint64_t)g_rand_int_range(dice, 0, (int)count + 1);
        near -= g_rand_boolean(dice) ? near % (REEF_LOG_NUMBERS / 2) : 0;
        uint64_t time_ns = time_of_record(near) + (uint64_t)g_rand_int_range(dice, -4, 5);
        uint64_t first = near - MIN(near, 8);
        while (first < count && time_of_record(first) < time_ns)
            first++;
        struct reef_log_cursor cursor = reef_log_seek(cache, &logs[which], time_ns);
        for (uint64_t number = first; number < first + 6; number++) {
            const uint64_t *record = reef_log_next(&cursor);
            g_assert_cmpuint(record ? record[1] : UINT64_MAX, ==,
                             number < count ? 2 * number + which : UINT64_MAX);
        }
    }
    reef_log_cache_free(cache);
}

static void logs_are_found_again_from_any_moment(void)
{
    enum { PAGE = REEF_PAGE_BLOCKS * REEF_LOG_NUMBERS / 2 };
    static const uint64_t counts[] = {0, 1, PAGE - 1, PAGE, PAGE + 1, 3ULL * PAGE, 5ULL * PAGE + 2000};
    struct reef_spill *spill = reef_spill_new();
    struct reef_log logs[2] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        for (uint64_t which = 0; which < 2; which++) {
            reef_log_clear(&logs[which]);
            logs[which].seat = (uint32_t)which;
            for (uint64_t number = 0; number < counts[i]; number++)
                REEF_LOG(spill, &logs[which], time_of_record(number), 2 * number + which);
            reef_log_close(spill, &logs[which]);
        }
        search_log(spill, logs, counts[i], 1);
        search_log(spill, logs, counts[i], 16);
    }
    reef_log_clear(&logs[0]);
    reef_log_clear(&logs[1]);
    reef_spill_free(spill, 2);
}

static void tapes_keep_numbers_of_every_size(void)
{
    struct neighbours {
        uint64_t below, power, any;
    };
    struct neighbours groups[64];
    struct reef_spill *spill = reef_spill_new();
    struct reef_tape_writer writer = reef_tape_begin(spill, 128);
    for (int bit = 0; bit < 64; bit++) {
        uint64_t any = (uint64_t)g_rand_int(dice) << 32 | g_rand_int(dice);
        groups[bit] = (struct neighbours){UINT64_MAX >> bit, 1ULL << bit, any >> bit};
        REEF_TAPE_WRITE(&writer, struct neighbours, groups[bit].below, groups[bit].power, groups[bit].any);
    }
    struct reef_tape tape = reef_tape_end(&writer);
    struct reef_tape_reader reader = reef_tape_open(spill, &tape);
    struct neighbours read;
    for (int bit = 0; bit < 64; bit++) {
        g_assert_true(REEF_TAPE_READ(&reader, &read));
        g_assert_cmpmem(&read, sizeof read, &groups[bit], sizeof read);
    }
    g_assert_false(REEF_TAPE_READ(&reader, &read));
    reef_tape_close(&reader);
    reef_spill_free(spill, 1);
}

static void an_attribute_goes_from_any_place(void)
{
    enum { COUNT = 4 };
    for (uint32_t gone = 0; gone < COUNT; gone++) {
        struct reef_event event = {0};
        for (uint32_t id = COUNT; id-- > 0;)
            reef_event_put(&event, (struct reef_attribute){.id = id, .value = 100 + id});
        reef_event_remove(&event, gone);
        g_assert_cmpuint(event.attribute_count, ==, COUNT - 1);
        for (uint32_t id = 0; id < COUNT; id++)
            g_assert_cmpuint(reef_event_attribute(&event, id, 0), ==, id == gone ? 0 : 100 + id);
        for (int place = 1; place < COUNT - 1; place++)
            g_assert_cmpuint(event.attributes[place - 1].id, >, event.attributes[place].id);
    }
}

static int by_first_value(const void *left, const void *right, void *unused)
{
    (void)unused;
    return by_value(left, right);
}

// Few distinct values make parts that are empty.
static void threads_sort_like_one(void)
{
    const guint counts[] = {0, 1, 8191, 8192, 70001};
    const gint32 spreads[] = {1, 3, G_MAXINT32};
    const unsigned threads[] = {1, 2, 5, 64};
    for (int round = 0; round < 5 * 3 * 4; round++) {
        g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(uint64_t[3]));
        for (guint i = 0; i < counts[round % 5]; i++) {
            uint64_t value = (uint64_t)g_rand_int_range(dice, 0, spreads[round % 3]);
            g_array_append_vals(items, (uint64_t[]){value, ~value, 7 * value}, 1);
        }
        g_autoptr(GArray) expected = g_array_new(FALSE, FALSE, sizeof(uint64_t[3]));
        g_array_sort(g_array_append_vals(expected, items->data, items->len), by_value);
        reef_sort_on_threads(items, by_first_value, NULL, threads[round % 4]);
        g_assert_cmpuint(items->len, ==, expected->len);
        g_assert_true(items->len == 0 ||
                      memcmp(items->data, expected->data, items->len * sizeof(uint64_t[3])) == 0);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    dice = g_rand_new_with_seed(4711);
    g_test_add_func("/quantiles", quantiles_are_within_one_percent);
    g_test_add_func("/deadlocks", deadlocks_equal_the_transitive_closure);
    g_test_add_func("/amounts", amounts_have_three_digits);
    g_test_add_func("/names", names_lose_what_tells_least);
    g_test_add_func("/symbols", long_symbols_demangle_and_bombs_do_not);
    g_test_add_func("/logs", logs_are_found_again_from_any_moment);
    g_test_add_func("/tapes", tapes_keep_numbers_of_every_size);
    g_test_add_func("/attributes", an_attribute_goes_from_any_place);
    g_test_add_func("/sorting", threads_sort_like_one);
    return g_test_run();
}
