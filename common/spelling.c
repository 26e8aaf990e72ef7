#include "common/spelling.h"

#include "common/settings.h"

#include <string.h>

#define PREFIX "REEFTRACE_"

enum { LONGEST_WORD = 40, SHORTEST_START = 3, PREFIX_LENGTH = sizeof PREFIX - 1 };

// Not tolower: the traced program may have set a locale.
static int folded(char letter)
{
    return letter == '_' ? '-' : letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static size_t least(size_t a, size_t b)
{
    return a < b ? a : b;
}

// Letters added, left out, changed, or swapped with a neighbour.
static size_t count_slips(const char *word, size_t length, const char *known, size_t known_length)
{
    if (length > LONGEST_WORD || known_length > LONGEST_WORD)
        return LONGEST_WORD;
    unsigned char slips[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= length; i++) {
        for (size_t j = 0; j <= known_length; j++) {
            size_t fewest = i + j;
            if (i > 0 && j > 0)
                fewest = least(least(slips[i - 1][j], slips[i][j - 1]) + 1,
                               slips[i - 1][j - 1] + (folded(word[i - 1]) != folded(known[j - 1])));
            if (i > 1 && j > 1 && folded(word[i - 1]) == folded(known[j - 2]) &&
                folded(word[i - 2]) == folded(known[j - 1]))
                fewest = least(fewest, slips[i - 2][j - 2] + 1);
            slips[i][j] = (unsigned char)fewest;
        }
    }
    return slips[length][known_length];
}

// A third of the letters may be wrong.
static bool is_close(size_t slips, size_t known_length)
{
    return slips <= (known_length < 3 ? 1 : known_length / 3);
}

const char *reef_closest_word(const char *word, size_t length, const char *const *known)
{
    const char *closest = NULL;
    const char *started = NULL;
    size_t fewest = LONGEST_WORD;
    size_t starts = 0;
    for (; *known; known++) {
        size_t known_length = strlen(*known);
        size_t slips = count_slips(word, length, *known, known_length);
        if (slips < fewest && is_close(slips, known_length)) {
            fewest = slips;
            closest = *known;
        }
        if (length >= SHORTEST_START && length < known_length &&
            count_slips(word, length, *known, length) == 0) {
            started = *known;
            starts++;
        }
    }
    return closest ? closest : starts == 1 ? started : NULL;
}

// A site may keep variables of its own under our prefix, such as REEFTRACE_ROOT, so only near misses count.
const char *reef_misspelt_variable(const char *entry)
{
    enum { DEBUG_FOLDERS = REEF_SETTING_COUNT, MPI, VARIABLES };
    size_t length = strcspn(entry, "=");
    size_t prefix_length = strcspn(entry, "_=") + 1;
    if (folded(entry[0]) != 'r' || prefix_length > length ||
        count_slips(entry, prefix_length, PREFIX, PREFIX_LENGTH) > 2)
        return NULL;
    const char *names[VARIABLES + 1] = {[DEBUG_FOLDERS] = &REEF_DEBUG_FOLDERS_VARIABLE[PREFIX_LENGTH],
                                        [MPI] = &REEF_MPI_VARIABLE[PREFIX_LENGTH]};
    for (int i = 0; i < REEF_SETTING_COUNT; i++)
        names[i] = reef_setting_descriptions[i].variable + PREFIX_LENGTH;
    const char *name = reef_closest_word(entry + prefix_length, length - prefix_length, names);
    if (name && strncmp(entry, name - PREFIX_LENGTH, length) == 0 && (name - PREFIX_LENGTH)[length] == 0)
        return NULL;
    // The one setting whose variable is not named after its option.
    const char *const output[] = {"output", "output-dir", "trace-dir", NULL};
    if (!name && reef_closest_word(entry + prefix_length, length - prefix_length, output))
        name = names[REEF_SETTING_DIR];
    return name ? name - PREFIX_LENGTH : NULL;
}
