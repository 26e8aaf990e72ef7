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

static GByteArray *pack(const struct reef_findings *findings, GByteArray *parcel)
{
    REEF_PUT(parcel, findings->violated_ns);
    reef_put_number(parcel, findings->worst_ns);
    reef_put_number(parcel, g_hash_table_size(findings->troubled));
    GHashTableIter each;
    g_hash_table_iter_init(&each, findings->troubled);
    for (const struct reef_key *key; g_hash_table_iter_next(&each, (void **)&key, NULL);)
        REEF_PUT(parcel, *key);
    g_hash_table_iter_init(&each, findings->tightest);
    for (const struct reef_tightest *tightest; g_hash_table_iter_next(&each, (void **)&tightest, NULL);) {
        REEF_PUT(parcel, tightest->key);
        REEF_PUT(parcel, tightest->slack_ns);
        reef_put_block(parcel, tightest->facts, tightest->size);
    }
    return parcel;
}

static void add_packed(struct reef_findings *findings, const GByteArray *parcel)
{
    struct reef_bytes bytes = reef_bytes_of(parcel);
    unsigned __int128 violated_ns;
    REEF_TAKE(&bytes, violated_ns);
    findings->violated_ns += violated_ns;
    uint64_t worst_ns = reef_take_number(&bytes);
    findings->worst_ns = MAX(findings->worst_ns, worst_ns);
    struct reef_key key;
    for (uint64_t count = reef_take_number(&bytes); count > 0; count--) {
        REEF_TAKE(&bytes, key);
        reef_findings_trouble(findings, key);
    }
    for (int64_t slack_ns; reef_bytes_left(&bytes) > 0;) {
        REEF_TAKE(&bytes, key);
        REEF_TAKE(&bytes, slack_ns);
        struct reef_bytes facts = reef_take_block(&bytes);
        reef_findings_offer(findings, key, slack_ns, facts.at, reef_bytes_left(&facts));
    }
}

void reef_findings_add(struct reef_findings *findings, const struct reef_findings *more)
{
    g_autoptr(GByteArray) parcel = pack(more, g_byte_array_new());
    add_packed(findings, parcel);
}

static void combine(GByteArray *parcel, const GByteArray *later)
{
    struct reef_findings both;
    reef_findings_start(&both);
    add_packed(&both, parcel);
    add_packed(&both, later);
    pack(&both, g_byte_array_set_size(parcel, 0));
    reef_findings_clear(&both);
}

void reef_findings_share(struct reef_findings *findings)
{
    if (reef_crew_size() == 1)
        return;
    g_autoptr(GByteArray) all = reef_crew_combine(pack(findings, g_byte_array_new()), combine);
    reef_findings_clear(findings);
    reef_findings_start(findings);
    add_packed(findings, all);
}
