#include "common/settings.h"

#include "common/quantity.h"

#include <stdlib.h>
#include <string.h>

// A few live blocks, the definitions and some frames must fit.
enum { SMALLEST_MAX_SIZE = 256000 };
enum { DEFAULT_SAMPLE_RATE = 200, HIGHEST_SAMPLE_RATE = 100000 };

const struct reef_setting_description reef_setting_descriptions[REEF_SETTING_COUNT] = {
#define X(name, option, letter, value, help) {"REEFTRACE_" #name, option, letter, value, help},
    REEF_SETTINGS(X)
#undef X
};

static const char *set_max_size(struct reef_settings *settings, const char *text)
{
    uint64_t bytes = 0;
    const char *reason = reef_parse_size(text, &bytes);
    if (!reason && bytes > 0 && bytes < SMALLEST_MAX_SIZE)
        return "a process needs at least 256K, and a plain number counts bytes";
    settings->max_size = bytes;
    return reason;
}

static const char *set_keep(struct reef_settings *settings, const char *text)
{
    settings->keep_last = strcmp(text, "last") == 0;
    if (settings->keep_last && settings->max_size == 0)
        return "it needs --max-size, to know how much to keep";
    return settings->keep_last || strcmp(text, "first") == 0 ? NULL : "expected first or last";
}

static const char *set_gpu(struct reef_settings *settings, const char *text)
{
    static const char *const details[] = {"full", "light", "off"};
    for (enum reef_gpu_detail detail = REEF_GPU_FULL; detail <= REEF_GPU_OFF; detail++) {
        if (strcmp(text, details[detail]) == 0) {
            settings->gpu = detail;
            return NULL;
        }
    }
    return "expected full, light or off";
}

static const char *set_ranks(struct reef_settings *settings, const char *text)
{
    bool listed;
    const char *reason = reef_parse_ranks(text, 0, &listed);
    settings->ranks = reason ? NULL : text;
    return reason;
}

static const char *set_sample_rate(struct reef_settings *settings, const char *text)
{
    uint64_t rate = 0;
    const char *reason = reef_parse_rate(text, &rate);
    if (reason || rate > HIGHEST_SAMPLE_RATE)
        return reason ? reason : "the most is 100000";
    settings->sample_rate = rate;
    return NULL;
}

static const char *set(struct reef_settings *settings, enum reef_setting setting, const char *text)
{
    switch (setting) {
    case REEF_SETTING_DIR:
        settings->folder = text;
        return NULL;
    case REEF_SETTING_BUFFER_DIR:
        settings->buffer_folder = text;
        return NULL;
    case REEF_SETTING_SKIP:
        settings->skip = text;
        return NULL;
    case REEF_SETTING_FUNCTIONS:
        settings->functions = text;
        return NULL;
    case REEF_SETTING_COUNTERS:
        settings->counters = text;
        return NULL;
    case REEF_SETTING_CUPTI:
        settings->cupti = text;
        return NULL;
    case REEF_SETTING_FORCE:
        return reef_parse_switch(text, &settings->force);
    case REEF_SETTING_PAUSED:
        return reef_parse_switch(text, &settings->paused);
    case REEF_SETTING_QUIET:
        return reef_parse_switch(text, &settings->quiet);
    case REEF_SETTING_DELAY:
        return reef_parse_time(text, &settings->delay_ns);
    case REEF_SETTING_DURATION:
        return reef_parse_time(text, &settings->duration_ns);
    case REEF_SETTING_MAX_SIZE:
        return set_max_size(settings, text);
    case REEF_SETTING_KEEP:
        return set_keep(settings, text);
    case REEF_SETTING_SAMPLE_RATE:
        return set_sample_rate(settings, text);
    case REEF_SETTING_RANKS:
        return set_ranks(settings, text);
    case REEF_SETTING_GPU:
        return set_gpu(settings, text);
    case REEF_SETTING_GPU_GRAPHS:
        settings->whole_graphs = strcmp(text, "whole") == 0;
        return settings->whole_graphs || strcmp(text, "nodes") == 0 ? NULL : "expected nodes or whole";
    case REEF_SETTING_GPU_STALLS:
        return reef_parse_switch(text, &settings->gpu_stalls);
    case REEF_SETTING_COUNT:
        break;
    }
    return NULL;
}

struct reef_setting_problem reef_settings_from_environment(struct reef_settings *settings)
{
    struct reef_setting_problem first = {0};
    *settings = (struct reef_settings){.folder = REEF_DEFAULT_FOLDER, .sample_rate = DEFAULT_SAMPLE_RATE};
    for (enum reef_setting setting = 0; setting < REEF_SETTING_COUNT; setting++) {
        const char *text = getenv(reef_setting_descriptions[setting].variable);
        const char *reason = text && text[0] ? set(settings, setting, text) : NULL;
        if (!first.reason)
            first = (struct reef_setting_problem){setting, reason};
    }
    return first;
}
