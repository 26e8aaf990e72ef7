#include "analyzer/pairing/gatherings.h"

#include "analyzer/pairing/series_answers.h"
#include "archive/parallel.h"

#include <stdatomic.h>

// The threads share the members of a communicator this large. Smaller ones they take whole.
enum { LARGE_COMM = 4096 };

struct pass {
    struct reef_pairing *pairing;
    const struct reef_letter *letters;
    GArray *bundles;
    _Atomic uint64_t unmatched;
};

static void answer_bundle(struct pass *pass, struct reef_team *team, uint32_t bundle)
{
    const guint *bounds = &g_array_index(pass->bundles, guint, bundle);
    pass->unmatched +=
        reef_answer_series(pass->pairing, team, pass->letters + bounds[0], bounds[1] - bounds[0]);
}

static bool is_large(const struct pass *pass, uint32_t bundle)
{
    const guint *bounds = &g_array_index(pass->bundles, guint, bundle);
    return pass->pairing->can_count && bounds[1] - bounds[0] >= LARGE_COMM;
}

static void answer_small(void *pass, void *worker, struct reef_reading *reading, uint32_t bundle)
{
    (void)worker;
    (void)reading;
    if (!is_large(pass, bundle))
        answer_bundle(pass, NULL, bundle);
}

static void answer_large(struct pass *pass, unsigned threads)
{
    struct reef_team *team = NULL;
    for (uint32_t bundle = 0; bundle < pass->bundles->len - 1; bundle++) {
        if (!is_large(pass, bundle))
            continue;
        team = team ? team : reef_team_new(threads);
        answer_bundle(pass, team, bundle);
    }
    g_clear_pointer(&team, reef_team_free);
}

static uint32_t member_with_series(const void *pairing, const struct reef_key *address)
{
    uint32_t round = ((const struct reef_pairing *)pairing)->can_count ? address->part[REEF_SERIES_ROUND] : 0;
    return (address->part[REEF_SERIES_COMM] + address->part[REEF_SERIES_WINDOW] + round) % reef_crew_size();
}

void reef_answer_attendances(struct reef_pairing *pairing, unsigned threads)
{
    if (!pairing->can_count && !pairing->story)
        return;
    struct reef_mail *mail = pairing->mail[REEF_MAIL_ATTENDANCES];
    reef_mail_deliver(mail, member_with_series, pairing);
    guint count;
    g_autoptr(GArray) bundles =
        reef_mail_bundles(mail, pairing->can_count ? REEF_SERIES_PROCESS : REEF_SERIES_ROUND);
    struct pass pass = {pairing, reef_mail_letters(mail, &count), bundles, 0};
    reef_for_each_task(pairing->trace, threads, bundles->len - 1,
                       &(struct reef_parallel_job){.context = &pass, .work = answer_small});
    answer_large(&pass, threads);
    pairing->totals.unmatched_collectives = pass.unmatched;
}
