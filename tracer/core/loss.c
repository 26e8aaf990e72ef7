#include "tracer/core/loss.h"

#include "tracer/core/guest.h"
#include "tracer/core/store.h"

#include <stdarg.h>
#include <stdio.h>

static const struct {
    const char *kind;
    unsigned effects;
    const char *text;
} descriptions[] = {
#define X(name, kind, effects, text) {kind, effects, text},
    REEF_LOSSES(X)
#undef X
};

static struct {
    _Atomic uint64_t counted;
    uint64_t written;
} losses[REEF_COUNTED_LOSSES];

void reef_add_loss(enum reef_counted_loss loss, uint64_t count)
{
    if (atomic_fetch_add_explicit(&losses[loss].counted, count, memory_order_relaxed) == 0)
        reef_flush_losses();
}

void reef_count_loss_later(enum reef_counted_loss loss, uint64_t count)
{
    atomic_fetch_add_explicit(&losses[loss].counted, count, memory_order_relaxed);
}

void reef_flush_losses(void)
{
    reef_lock();
    for (int loss = 0; loss < REEF_COUNTED_LOSSES; loss++) {
        uint64_t fresh = losses[loss].counted - losses[loss].written;
        if (fresh > 0 && reef_define(REEF_DEFINE_LOSS, REEF_NUMBERS(fresh, descriptions[loss].effects),
                                     REEF_TEXTS(descriptions[loss].kind, descriptions[loss].text)))
            losses[loss].written += fresh;
    }
    reef_unlock();
}

void reef_forget_losses(void)
{
    memset(losses, 0, sizeof losses);
}

void reef_note_unseen(const char *kind, const char *text)
{
    reef_define(REEF_DEFINE_LOSS, REEF_NUMBERS(1, 0), REEF_TEXTS(kind, text));
}

void reef_note_unavailable(const char *kind, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    reef_note_unseen(kind, text);
    reef_warn_once("%s", text);
}
