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
    return text + strspn(text, " \t");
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

static const char *parse_with_unit(const char *text, const struct unit *units, const char *expected,
                                   uint64_t *result)
{
    long double value;
    text = read_decimal(skip_blanks(text), &value);
    if (!text)
        return expected;
    if (*text == ',')
        return "a comma could mark decimals or thousands: write 1.5 or 1500";
    text = skip_blanks(text);
    size_t length = strcspn(text, " \t");
    if (*skip_blanks(text + length) != 0)
        return expected;

    *result = 0;
    for (; units->name; units++) {
        if (strlen(units->name) != length || strncasecmp(text, units->name, length) != 0)
            continue;
        if (value * units->factor > (long double)INT64_MAX)
            return "that is too large";
        *result = (uint64_t)(value * units->factor + 0.5L);
        return NULL;
    }
    return value == 0 && length == 0 ? NULL : expected;
}

const char *reef_parse_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {
        {"", 1},
        {"B", 1},
        {"K", 1000},
        {"KB", 1000},
        {"KiB", 1ULL << 10},
        {"M", 1000000},
        {"MB", 1000000},
        {"MiB", 1ULL << 20},
        {"G", 1000000000},
        {"GB", 1000000000},
        {"GiB", 1ULL << 30},
        {"T", 1000000000000},
        {"TB", 1000000000000},
        {"TiB", 1ULL << 40},
        {NULL, 0},
    };
    return parse_with_unit(text, units, "expected a size such as 500M or 0.5GiB", bytes);
}

const char *reef_parse_time(const char *text, uint64_t *nanoseconds)
{
    static const struct unit units[] = {
        {"ns", 1},           {"us", 1000},         {"\xc2\xb5s", 1000},  {"ms", 1000000}, {"s", 1000000000},
        {"sec", 1000000000}, {"min", 60000000000}, {"h", 3600000000000}, {NULL, 0},
    };
    return parse_with_unit(text, units, "expected a time with its unit, such as 20ms, 1.5s or 2min",
                           nanoseconds);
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

static const char *read_rank(const char *text, uint64_t *rank)
{
    text = skip_blanks(text);
    if (!is_digit(*text))
        return NULL;
    for (*rank = 0; is_digit(*text) && *rank <= UINT32_MAX; text++)
        *rank = *rank * 10 + (uint64_t)(*text - '0');
    return *rank <= UINT32_MAX ? skip_blanks(text) : NULL;
}

const char *reef_parse_ranks(const char *text, uint32_t rank, bool *listed)
{
    *listed = false;
    for (;; text++) {
        uint64_t first = 0;
        text = read_rank(text, &first);
        uint64_t last = first;
        if (text && *text == '-')
            text = read_rank(text + 1, &last);
        if (!text || (*text != ',' && *text != 0))
            return "expected ranks such as 0-3,8";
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
