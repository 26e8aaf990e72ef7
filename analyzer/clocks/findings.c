#include "analyzer/clocks/findings.h"

#include "archive/crew.h"
#include "archive/parcel.h"

static void free_tightest(void *tightest)
{
    g_free(((struct reef_tightest *)tightest)->facts);
    g_free(tightest);
}

void reef_findings_start(struct reef_findings *findings)
{
    *findings =
        (struct reef_findings){.troubled = reef_keyed_new(g_free), .tightest = reef_keyed_new(free_tightest)};
}

void reef_findings_clear(struct reef_findings *findings)
{
    g_hash_table_unref(findings->troubled);
    g_hash_table_unref(findings->tightest);
}

void reef_tightest_offer(struct reef_tightest *tightest, int64_t slack_ns, const void *facts, size_t size)
{
    if (tightest->facts && slack_ns == tightest->slack_ns &&
        (size == tightest->size ? memcmp(facts, tightest->facts, size) >= 0 : size < tightest->size))
        return;
    if (!tightest->facts || size != tightest->size)
        tightest->facts = g_realloc(tightest->facts, size);
    memcpy(tightest->facts, facts, size);
    tightest->size = size;
    tightest->slack_ns = slack_ns;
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

static GByteArray *pack_tightest(const struct reef_findings *findings)
{
    GByteArray *parcel = g_byte_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, findings->tightest);
    for (const struct reef_tightest *tightest; g_hash_table_iter_next(&each, (void **)&tightest, NULL);) {
        REEF_PUT(parcel, tightest->key);
        REEF_PUT(parcel, tightest->slack_ns);
        reef_put_block(parcel, tightest->facts, tightest->size);
    }
    return parcel;
}

// Takes over the parcel.
static void add_tightest(struct reef_findings *findings, GByteArray *parcel)
{
    for (struct reef_bytes bytes = reef_bytes_of(parcel); reef_bytes_left(&bytes) > 0;) {
        struct reef_key key;
        int64_t slack_ns;
        REEF_TAKE(&bytes, key);
        REEF_TAKE(&bytes, slack_ns);
        struct reef_bytes facts = reef_take_block(&bytes);
        reef_findings_offer(findings, key, slack_ns, facts.at, reef_bytes_left(&facts));
    }
    g_byte_array_unref(parcel);
}

void reef_findings_add(struct reef_findings *findings, const struct reef_findings *more)
{
    g_autoptr(GByteArray) violations = pack_violations(more, g_byte_array_new());
    add_violations(findings, violations);
    add_tightest(findings, pack_tightest(more));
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

void reef_findings_share(struct reef_findings *findings)
{
    if (reef_crew_size() == 1)
        return;
    g_autoptr(GByteArray) all =
        reef_crew_combine(pack_violations(findings, g_byte_array_new()), combine_violations);
    findings->violated_ns = 0;
    add_violations(findings, all);
    for (uint32_t member = 1; reef_is_chief() && member < reef_crew_size(); member++)
        add_tightest(findings, reef_crew_receive(member));
    if (reef_is_chief())
        return;
    reef_crew_send(REEF_CHIEF, pack_tightest(findings));
    g_hash_table_remove_all(findings->tightest);
    findings->recently_tightest = (struct reef_recent){0};
}
