#include "cli/what_if.h"

#include "cli/command.h"
#include "common/quantity.h"

#include <math.h>

// 12GB/s, or 100Gbit/s. A small b alone could mean either.
static const char *parse_bandwidth(const char *text, double *bytes_per_ns)
{
    static const struct {
        const char *suffix;
        double bytes;
    } units[] = {{"bit/s", 0.125}, {"bps", 0.125}, {"b/s", 0}, {"/s", 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        if (!g_str_has_suffix(text, units[i].suffix))
            continue;
        if (units[i].bytes == 0)
            return "bits or bytes? Write the bandwidth as 100Gbit/s or as 12GB/s";
        g_autofree char *size = g_strndup(text, strlen(text) - strlen(units[i].suffix));
        uint64_t amount = 0;
        const char *reason = reef_parse_size(size, &amount);
        *bytes_per_ns = (double)amount * units[i].bytes / 1e9;
        return reason ? reason : amount == 0 ? "the bandwidth must be above 0" : NULL;
    }
    return "expected a bandwidth such as 12GB/s or 100Gbit/s";
}

static const char *parse_link(const char *text, struct reef_change *change)
{
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    if (g_strv_length(parts) != 2)
        return "expected a latency and a bandwidth, as in gpu-link=5us,12GB/s";
    change->kind = REEF_CHANGE_GPU_LINK;
    const char *reason = reef_parse_time(g_strstrip(parts[0]), &change->latency_ns);
    return reason ? reason : parse_bandwidth(g_strstrip(parts[1]), &change->bytes_per_ns);
}

static const char *parse_speedup(char *text, struct reef_change *change)
{
    char *end;
    change->speedup = g_ascii_strtod(text, &end);
    bool has_unit_or_none = !*g_strstrip(end) || g_ascii_strcasecmp(end, "x") == 0;
    if (end == text || !has_unit_or_none || isnan(change->speedup) || change->speedup < 1e-6)
        return "expected how many times faster it gets, as in solve=2x";
    return NULL;
}

static const char *parse_change(const char *text, struct reef_change *change)
{
    g_autofree char *name = g_strstrip(g_strdup(text));
    if (strcmp(name, "ideal-network") == 0) {
        change->kind = REEF_CHANGE_IDEAL_NETWORK;
        return NULL;
    }
    // C++ names may hold the sign too.
    char *value = strrchr(name, '=');
    if (!value || value == name)
        return "expected " REEF_WHAT_IF_FORMS;
    *value++ = 0;
    if (strcmp(g_strchomp(name), "gpu-link") == 0)
        return parse_link(value, change);
    change->name = g_strdup(name);
    return parse_speedup(value, change);
}

static void clear_change(void *change)
{
    g_free(((struct reef_change *)change)->name);
}

GArray *reef_parse_changes(char **texts)
{
    g_autoptr(GArray) changes = g_array_new(FALSE, TRUE, sizeof(struct reef_change));
    g_array_set_clear_func(changes, clear_change);
    for (; texts && *texts; texts++) {
        struct reef_change change = {.kind = REEF_CHANGE_SPEED, .text = *texts};
        const char *reason = parse_change(*texts, &change);
        g_array_append_val(changes, change);
        if (!reason && changes->len > REEF_MOST_CHANGES)
            reason = "too many at once; 16 is the limit";
        if (reason) {
            reef_refuse("--what-if %s: %s", *texts, reason);
            return NULL;
        }
    }
    return g_steal_pointer(&changes);
}
