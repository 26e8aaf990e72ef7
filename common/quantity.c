#include "common/quantity.h"

#include <stddef.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    uint64_t factor;
};

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t\r\n");
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

// Not strtod: the traced program may have set a locale with a decimal comma.
static const char *read_decimal(const char *text, long double *value)
{
    bool has_digits = false;
    long double scale = 0;
    *value = 0;
    for (; is_digit(*text) || (*text == '.' && scale == 0); text++) {
        if (*text == '.') {
            scale = 1;
            continue;
        }
        *value = *value * 10 + (*text - '0');
        scale *= 10;
        has_digits = true;
    }
    if (scale != 0)
        *value /= scale;
    return has_digits ? text : NULL;
}

// Reads a number and its unit, and adds them to `sum`. Returns NULL, or the reason for a refusal.
static const char *add_term(const char **text, const struct unit *units, const char *expected,
                            long double *sum)
{
    long double value;
    const char *rest = read_decimal(skip_blanks(*text), &value);
    if (!rest)
        return expected;
    if (*rest == ',')
        return "a comma could mark decimals or thousands: write 1.5 or 1500";
    rest = skip_blanks(rest);
    size_t length = strcspn(rest, " \t\r\n0123456789");
    *text = skip_blanks(rest + length);
    for (; units->name; units++) {
        if (strlen(units->name) == length && strncasecmp(rest, units->name, length) == 0) {
            *sum += value * units->factor;
            return *sum > (long double)INT64_MAX ? "that is too large" : NULL;
        }
    }
    return value == 0 && length == 0 ? NULL : expected;
}

static const char *parse_with_unit(const char *text, const struct unit *units, const char *expected,
                                   uint64_t *result)
{
    long double sum = 0;
    const char *reason = add_term(&text, units, expected, &sum);
    if (reason || *text != 0)
        return reason ? reason : expected;
    *result = (uint64_t)(sum + 0.5L);
    return NULL;
}

const char *reef_parse_size(const char *text, uint64_t *bytes)
{
    // clang-format off
    static const struct unit units[] = {
        {"", 1}, {"B", 1}, {"bytes", 1},
        {"K", 1000}, {"KB", 1000}, {"Ki", 1ULL << 10}, {"KiB", 1ULL << 10},
        {"M", 1000000}, {"MB", 1000000}, {"Mi", 1ULL << 20}, {"MiB", 1ULL << 20},
        {"G", 1000000000}, {"GB", 1000000000}, {"Gi", 1ULL << 30}, {"GiB", 1ULL << 30},
        {"T", 1000000000000}, {"TB", 1000000000000}, {"Ti", 1ULL << 40}, {"TiB", 1ULL << 40},
        {NULL, 0},
    };
    // clang-format on
    if (strchr(text, '.') && text[strspn(text, "0123456789. \t")] == 0)
        return "a size with a point needs its unit, as in 1.5G";
    return parse_with_unit(text, units, "expected a size such as 500M or 0.5GiB", bytes);
}

#define SECOND 1000000000ULL
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)
#define EXPECTED_TIME "expected a time with its unit, such as 20ms, 1.5s or 2min"

// 01:30:00, as batch systems have it.
static const char *parse_clock_time(const char *text, uint64_t *nanoseconds)
{
    static const uint64_t factors[] = {HOUR, MINUTE, SECOND};
    long double sum = 0;
    text = skip_blanks(text);
    for (int field = 0; field < 3; field++) {
        long double value;
        text = read_decimal(text, &value);
        if (text && field == 1 && *skip_blanks(text) == 0)
            return "that could be hours and minutes, or minutes and seconds: write 1h30min, 1min30s or "
                   "0:01:30";
        if (!text || (field > 0 && value >= 60) || (field < 2 ? *text++ != ':' : *skip_blanks(text) != 0))
            return EXPECTED_TIME;
        sum += value * factors[field];
    }
    if (sum > (long double)INT64_MAX)
        return "that is too large";
    *nanoseconds = (uint64_t)(sum + 0.5L);
    return NULL;
}

const char *reef_parse_time(const char *text, uint64_t *nanoseconds)
{
    // The micro sign and the Greek letter look alike. The first unit is clear only beside another: 1m30s.
    // clang-format off
    static const struct unit units[] = {
        {"m", MINUTE},
        {"ns", 1}, {"nsec", 1}, {"us", 1000}, {"usec", 1000}, {"\u00b5s", 1000}, {"\u03bcs", 1000},
        {"ms", 1000000}, {"msec", 1000000},
        {"s", SECOND}, {"sec", SECOND}, {"secs", SECOND}, {"second", SECOND}, {"seconds", SECOND},
        {"min", MINUTE}, {"mins", MINUTE}, {"minute", MINUTE}, {"minutes", MINUTE},
        {"h", HOUR}, {"hr", HOUR}, {"hour", HOUR}, {"hours", HOUR},
        {NULL, 0},
    };
    // clang-format on
    if (strchr(text, ':'))
        return parse_clock_time(text, nanoseconds);
    long double sum = 0;
    int terms = 0;
    const char *rest = text;
    do {
        const char *reason = add_term(&rest, units, EXPECTED_TIME, &sum);
        if (reason)
            return reason;
        terms++;
    } while (*rest != 0);
    if (terms == 1 && parse_with_unit(text, units + 1, EXPECTED_TIME, nanoseconds))
        return "m could mean minutes or milliseconds: write min or ms";
    *nanoseconds = (uint64_t)(sum + 0.5L);
    return NULL;
}

const char *reef_parse_percent(const char *text, double *percent)
{
    enum { PARTS = 1000000 };
    static const struct unit units[] = {{"", PARTS}, {"%", PARTS}, {NULL, 0}};
    uint64_t parts = 0;
    const char *problem =
        parse_with_unit(text, units, "expected a percentage from 0 up, such as 10 or 2.5%", &parts);
    *percent = (double)parts / PARTS;
    return problem;
}

const char *reef_parse_rate(const char *text, uint64_t *hertz)
{
    enum { PARTS = 1000 };
    static const struct unit units[] = {
        {"", PARTS}, {"Hz", PARTS}, {"k", 1000 * PARTS}, {"kHz", 1000 * PARTS}, {NULL, 0}};
    static const char expected[] = "expected a whole number for each second, such as 500 or 1kHz";
    uint64_t parts = 0;
    const char *problem = parse_with_unit(text, units, expected, &parts);
    *hertz = parts / PARTS;
    return problem || parts % PARTS == 0 ? problem : expected;
}

static const char *read_rank(const char *text, uint64_t *rank)
{
    text = skip_blanks(text);
    if (!is_digit(*text))
        return NULL;
    for (*rank = 0; is_digit(*text) && *rank <= UINT32_MAX; text++)
        *rank = *rank * 10 + (uint64_t)(*text - '0');
    return *rank <= UINT32_MAX ? skip_blanks(text) : NULL;
}

// 8 or 0-3. Slurm puts brackets around a list, and word processors turn the hyphen into a dash.
static const char *read_range(const char *text, uint64_t *first, uint64_t *last)
{
    static const char dash[] = "\u2013";
    text = skip_blanks(text);
    text = read_rank(text + (*text == '['), first);
    *last = *first;
    if (text && (*text == '-' || strncmp(text, dash, strlen(dash)) == 0))
        text = read_rank(text + (*text == '-' ? 1 : strlen(dash)), last);
    return text && *text == ']' ? skip_blanks(text + 1) : text;
}

const char *reef_parse_ranks(const char *text, uint32_t rank, bool *listed)
{
    *listed = false;
    for (;;) {
        uint64_t first = 0;
        uint64_t last = 0;
        text = read_range(text, &first, &last);
        if (text && (*text == ':' || strncmp(text, "..", 2) == 0))
            return "that range may or may not include its end: write 0-3 for the ranks 0, 1, 2 and 3";
        if (!text || (*text != ',' && *text != 0 && !is_digit(*text)))
            return "expected ranks such as 0-3,8";
        text += *text == ',' && text[1] != 0;
        if (text[0] == '0' && strspn(text, "0123456789") == 3)
            return "that could be one rank in thousands, or two ranks: write 1024, or 1,24";
        if (last < first)
            return "a range runs from the lower rank to the higher";
        *listed |= first <= rank && rank <= last;
        if (*text == 0)
            return NULL;
    }
}

const char *reef_parse_switch(const char *text, bool *on)
{
    static const char *const words[] = {"0", "1", "no", "yes", "false", "true", "off", "on"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *on = i % 2;
            return NULL;
        }
    }
    return "expected 1 or 0";
}
