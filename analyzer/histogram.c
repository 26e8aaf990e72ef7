#include "analyzer/histogram.h"

// A bin is at most 1/64 of its value wide, so its middle is off by under 0.8%.
enum { BIN_BITS = 6, BINS = 1 << BIN_BITS };

static uint64_t *octave_at(struct reef_histogram *histogram, unsigned octave)
{
    if (!histogram->octaves[octave])
        histogram->octaves[octave] = g_new0(uint64_t, BINS);
    return histogram->octaves[octave];
}

static void widen(struct reef_histogram *histogram, uint64_t least, uint64_t most)
{
    histogram->least = histogram->count ? MIN(histogram->least, least) : least;
    histogram->most = MAX(histogram->most, most);
}

void reef_histogram_add(struct reef_histogram *histogram, uint64_t value)
{
    unsigned octave = value < BINS ? 0 : (unsigned)(64 - BIN_BITS - __builtin_clzll(value));
    octave_at(histogram, octave)[(octave ? value >> (octave - 1) : value) % BINS]++;
    widen(histogram, value, value);
    histogram->count++;
    histogram->sum += value;
}

void reef_histogram_merge(struct reef_histogram *total, const struct reef_histogram *part)
{
    if (part->count == 0)
        return;
    for (unsigned octave = 0; octave < REEF_HISTOGRAM_OCTAVES; octave++)
        for (unsigned bin = 0; part->octaves[octave] && bin < BINS; bin++)
            octave_at(total, octave)[bin] += part->octaves[octave][bin];
    widen(total, part->least, part->most);
    total->count += part->count;
    total->sum += part->sum;
}

void reef_histogram_clear(struct reef_histogram *histogram)
{
    for (unsigned octave = 0; octave < REEF_HISTOGRAM_OCTAVES; octave++)
        g_free(histogram->octaves[octave]);
    *histogram = (struct reef_histogram){0};
}

void reef_histogram_carry(struct reef_carrier *carrier, struct reef_histogram *histogram)
{
    for (uint64_t **bins = histogram->octaves; bins < histogram->octaves + REEF_HISTOGRAM_OCTAVES; bins++) {
        if (*bins && carrier->unpacks)
            *bins = g_new(uint64_t, BINS);
        if (*bins)
            reef_carry(carrier, *bins, BINS * sizeof **bins);
    }
}

uint64_t reef_histogram_quantile(const struct reef_histogram *histogram, unsigned percent)
{
    uint64_t wanted = (uint64_t)(((unsigned __int128)histogram->count * percent + 99) / 100);
    uint64_t seen = 0;
    for (unsigned octave = 0; octave < REEF_HISTOGRAM_OCTAVES; octave++) {
        for (uint64_t bin = 0; histogram->octaves[octave] && bin < BINS; bin++) {
            seen += histogram->octaves[octave][bin];
            if (seen < wanted)
                continue;
            uint64_t width = octave ? (uint64_t)1 << (octave - 1) : 1;
            uint64_t middle = (octave ? BINS + bin : bin) * width + width / 2;
            return CLAMP(middle, histogram->least, histogram->most);
        }
    }
    return histogram->most;
}
