#include "analyzer/clocks/findings.h"

#include "archive/crew.h"

static void *facts_of(struct reef_leader *leader)
{
    return leader->size > sizeof leader->facts ? leader->facts.lengthy : leader->facts.brief;
}

static void free_contest(void *data)
{
    struct reef_contest *contest = data;
    for (unsigned i = 0; i < contest->count; i++)
        if (contest->leaders[i].size > sizeof contest->leaders->facts)
            g_free(contest->leaders[i].facts.lengthy);
    g_free(contest->leaders);
    g_free(contest);
}

void reef_findings_start(struct reef_findings *findings)
{
    *findings =
        (struct reef_findings){.troubled = reef_keyed_new(g_free), .contests = reef_keyed_new(free_contest)};
}

void reef_findings_clear(struct reef_findings *findings)
{
    g_hash_table_unref(findings->troubled);
    g_clear_pointer(&findings->contests, g_hash_table_unref);
    g_clear_pointer(&findings->lists, g_ptr_array_unref);
}

static bool is_tighter(int64_t slack_ns, const void *facts, size_t size, const struct reef_tightest *other)
{
    if (slack_ns != other->slack_ns)
        return slack_ns < other->slack_ns;
    return size == other->size ? memcmp(facts, other->facts, size) < 0 : size > other->size;
}

static struct reef_tightest tightest_in(const struct reef_contest *contest, uint32_t place)
{
    struct reef_leader *leader = &contest->leaders[contest->numbers[place] - 1];
    struct reef_tightest tightest = {contest->key, leader->slack_ns, leader->size, facts_of(leader)};
    tightest.key.part[REEF_PLACE_PART] = place;
    return tightest;
}

void reef_contest_judge(struct reef_contest *contest, uint32_t place, int64_t slack_ns, const void *facts,
                        size_t size)
{
    enum { GROWTH = 4 };
    if (!contest->numbers[place]) {
        if (contest->count % GROWTH == 0)
            contest->leaders = g_renew(struct reef_leader, contest->leaders, contest->count + GROWTH);
        contest->leaders[contest->count].size = 0;
        contest->numbers[place] = ++contest->count;
    } else {
        struct reef_tightest so_far = tightest_in(contest, place);
        if (!is_tighter(slack_ns, facts, size, &so_far))
            return;
    }
    struct reef_leader *leader = &contest->leaders[contest->numbers[place] - 1];
    if (size != leader->size && leader->size > sizeof leader->facts)
        g_free(leader->facts.lengthy);
    if (size != leader->size && size > sizeof leader->facts)
        leader->facts.lengthy = g_malloc(size);
    leader->slack_ns = slack_ns;
    leader->size = size;
    memcpy(facts_of(leader), facts, size);
}

static GByteArray *pack_violations(const struct reef_findings *findings, GByteArray *parcel)
{
    REEF_PUT(parcel, findings->violated_ns);
    reef_put_number(parcel, findings->worst_ns);
    GHashTableIter each;
    g_hash_table_iter_init(&each, findings->troubled);
    for (const struct reef_key *key; g_hash_table_iter_next(&each, (void **)&key, NULL);)
        REEF_PUT(parcel, *key);
    return parcel;
}

static void add_violations(struct reef_findings *findings, const GByteArray *parcel)
{
    struct reef_bytes bytes = reef_bytes_of(parcel);
    unsigned __int128 violated_ns;
    REEF_TAKE(&bytes, violated_ns);
    findings->violated_ns += violated_ns;
    uint64_t worst_ns = reef_take_number(&bytes);
    findings->worst_ns = MAX(findings->worst_ns, worst_ns);
    for (struct reef_key key; reef_bytes_left(&bytes) > 0; reef_findings_trouble(findings, key))
        REEF_TAKE(&bytes, key);
}

// All parts are multiples of 8 bytes, so the facts are aligned.
static void put_tightest(GByteArray *list, const struct reef_tightest *tightest)
{
    g_byte_array_append(list, (const uint8_t *)tightest, offsetof(struct reef_tightest, facts));
    g_byte_array_append(list, tightest->facts, (guint)tightest->size);
}

struct reef_tightest reef_take_tightest(struct reef_bytes *list)
{
    struct reef_tightest tightest;
    size_t head_size = offsetof(struct reef_tightest, facts);
    memcpy(&tightest, reef_take_bytes(list, head_size), head_size);
    tightest.facts = (void *)reef_take_bytes(list, tightest.size);
    return tightest;
}

// Each lane lists its own findings by ranges of nodes, and then merges all lists of one range.
struct adding {
    struct reef_findings *const *findings;
    unsigned lanes;
    uint32_t nodes;
    GByteArray **lists; // by range, and then by lane
};

static void list_lane(void *context, unsigned lane)
{
    const struct adding *adding = context;
    struct reef_findings *findings = adding->findings[lane];
    g_autoptr(GPtrArray) sorted = reef_keyed_sorted(findings->contests);
    for (size_t range = 0; range < adding->lanes; range++)
        adding->lists[range * adding->lanes + lane] = g_byte_array_new();
    for (guint i = 0; i < sorted->len; i++) {
        const struct reef_contest *contest = sorted->pdata[i];
        uint64_t range = (uint64_t)contest->key.part[0] * adding->lanes / adding->nodes;
        for (uint32_t place = 0; place < REEF_PLACES; place++) {
            if (!contest->numbers[place])
                continue;
            struct reef_tightest tightest = tightest_in(contest, place);
            put_tightest(adding->lists[range * adding->lanes + lane], &tightest);
        }
    }
    g_clear_pointer(&findings->contests, g_hash_table_unref);
}

static GByteArray *merge_lists(const GByteArray *one, const GByteArray *other)
{
    GByteArray *both = g_byte_array_sized_new(one->len + other->len);
    struct reef_bytes lists[] = {reef_bytes_of(one), reef_bytes_of(other)};
    while (reef_bytes_left(&lists[0]) > 0 && reef_bytes_left(&lists[1]) > 0) {
        struct reef_bytes rests[] = {lists[0], lists[1]};
        struct reef_tightest a = reef_take_tightest(&rests[0]);
        struct reef_tightest b = reef_take_tightest(&rests[1]);
        int order = reef_compare_keys(&a.key, &b.key);
        put_tightest(both,
                     order < 0 || (order == 0 && is_tighter(a.slack_ns, a.facts, a.size, &b)) ? &a : &b);
        lists[0] = order <= 0 ? rests[0] : lists[0];
        lists[1] = order >= 0 ? rests[1] : lists[1];
    }
    for (int i = 0; i < 2; i++)
        g_byte_array_append(both, lists[i].at, (guint)reef_bytes_left(&lists[i]));
    return both;
}

static void merge_top_lists(GQueue *pile)
{
    g_autoptr(GByteArray) one = g_queue_pop_head(pile);
    g_autoptr(GByteArray) other = g_queue_pop_head(pile);
    g_queue_push_head(pile, merge_lists(one, other));
}

// Lists merge with others of about their length, so that each entry is copied only a few times.
static void pile_up(GQueue *pile, GByteArray *list)
{
    g_queue_push_head(pile, list);
    while (pile->length > 1 &&
           ((GByteArray *)pile->head->data)->len >= ((GByteArray *)pile->head->next->data)->len / 2)
        merge_top_lists(pile);
}

static GByteArray *merge_pile(GQueue *pile)
{
    while (pile->length > 1)
        merge_top_lists(pile);
    return g_queue_pop_head(pile);
}

static void combine_violations(GByteArray *parcel, const GByteArray *later)
{
    struct reef_findings both;
    reef_findings_start(&both);
    add_violations(&both, parcel);
    add_violations(&both, later);
    pack_violations(&both, g_byte_array_set_size(parcel, 0));
    reef_findings_clear(&both);
}

static void share_violations(struct reef_findings *findings)
{
    g_autoptr(GByteArray) all =
        reef_crew_combine(pack_violations(findings, g_byte_array_new()), combine_violations);
    findings->violated_ns = 0;
    add_violations(findings, all);
}

// Leaves the result in the place of the first lane's.
static void merge_range(void *context, unsigned range)
{
    const struct adding *adding = context;
    GByteArray **lists = &adding->lists[(size_t)range * adding->lanes];
    GQueue pile = G_QUEUE_INIT;
    for (unsigned lane = 0; lane < adding->lanes; lane++)
        pile_up(&pile, lists[lane]);
    lists[0] = merge_pile(&pile);
}

static GPtrArray *list_all_lanes(struct reef_team *team, struct reef_findings *const *findings,
                                 uint32_t nodes)
{
    size_t lanes = team->lanes;
    g_autofree GByteArray **lists = g_new0(GByteArray *, lanes * lanes);
    struct adding adding = {findings, team->lanes, nodes, lists};
    reef_team_run(team, list_lane, &adding);
    reef_team_run(team, merge_range, &adding);
    GPtrArray *ranges = g_ptr_array_new_with_free_func((GDestroyNotify)g_byte_array_unref);
    for (size_t range = 0; range < lanes; range++)
        g_ptr_array_add(ranges, lists[range * lanes]);
    return ranges;
}

// Leaves the chief with one list, and the others with none.
static void bring_to_chief(GPtrArray *lists)
{
    GByteArray *own = g_ptr_array_steal_index(lists, 0);
    for (; lists->len > 0; g_ptr_array_remove_index(lists, 0))
        g_byte_array_append(own, ((GByteArray *)lists->pdata[0])->data, ((GByteArray *)lists->pdata[0])->len);
    if (!reef_is_chief()) {
        reef_crew_send(REEF_CHIEF, own);
        return;
    }
    GQueue pile = G_QUEUE_INIT;
    pile_up(&pile, own);
    for (uint32_t member = 1; member < reef_crew_size(); member++)
        pile_up(&pile, reef_crew_receive(member));
    g_ptr_array_add(lists, merge_pile(&pile));
}

void reef_findings_add_up(struct reef_team *team, struct reef_findings *const *findings, uint32_t nodes)
{
    findings[0]->lists = list_all_lanes(team, findings, nodes);
    for (unsigned i = 1; i < team->lanes; i++) {
        g_autoptr(GByteArray) violations = pack_violations(findings[i], g_byte_array_new());
        add_violations(findings[0], violations);
    }
    if (reef_crew_size() == 1)
        return;
    share_violations(findings[0]);
    bring_to_chief(findings[0]->lists);
}
