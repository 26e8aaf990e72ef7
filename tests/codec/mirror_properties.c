// Random buffers are copied onto a disk that cuts writes short. The reader must always find exactly what the
// last write that went through was given. Takes a folder to work in.
#include "archive/live_file.h"
#include "common/settings.h"
#include "tracer/core/mirror.h"

#include <fcntl.h>
#include <unistd.h>

enum { MOST_BUFFERS = 5, COPIES = 400 };

struct reef_settings reef_settings;

static GRand *dice;
static bool cuts_next_write;
static uint64_t file_size;

struct state {
    uint64_t ticks;
    struct reef_pending definitions;
    struct reef_block blocks[MOST_BUFFERS]; // by location
};

static uint32_t below(uint32_t limit)
{
    return (uint32_t)g_rand_int_range(dice, 0, (int)limit);
}

bool reef_output_write(struct reef_output *output, uint64_t offset, const void *data, size_t size)
{
    // Its last bytes could happen to be there already.
    size_t written = cuts_next_write ? below(size / 2) : size;
    g_assert_cmpint(pwrite(output->descriptor, data, written, (off_t)offset), ==, written);
    file_size = MAX(file_size, offset + size);
    return written == size;
}

// Grows it, takes records back, patches one in place, starts it anew or retires it, as the collector does.
static void change(struct reef_block *block, uint32_t location)
{
    uint32_t choice = below(12);
    if (choice == 0) {
        reef_block_retire(block);
        return;
    }
    if (choice == 1 || block->generation % 2 == 0)
        reef_block_start(block, location, REEF_SOURCE_INLINE, block->sequence + 1, block->last_ticks, NULL,
                         0);
    struct reef_pen pen = choice < 5 ? reef_pen_rewind(block, block->committed) : reef_pen_open(block);
    if (choice == 5 && reef_fill_stamps(pen.counts) > 0) {
        block->data[below(reef_fill_bytes(reef_pen_fill(&pen)))]++;
        reef_pen_next_stamp(&pen)[1 + below(reef_fill_stamps(pen.counts))]++;
    }
    for (uint32_t left = below(1 << below(13)); left > 0 && reef_pen_has_room(&pen, 16); left--) {
        if (left == 3)
            reef_pen_commit(&pen);
        reef_pen_stamp(&pen, block->last_ticks + below(1 << 30));
        reef_pen_short_record(&pen, REEF_ENTER, below(1000));
    }
    reef_pen_offer(&pen);
}

static void keep_block(void *state, const struct reef_block *block)
{
    uint64_t fill = reef_block_fill(block);
    struct reef_block *kept = &((struct state *)state)->blocks[block->location];
    *kept = (struct reef_block){.tentative = fill,
                                .base_ticks = block->base_ticks,
                                .last_ticks = block->last_ticks,
                                .sequence = block->sequence};
    size_t first_stamp = REEF_BLOCK_DATA - reef_fill_stamps(fill) * sizeof(uint32_t);
    memcpy(kept->data, block->data, reef_fill_bytes(fill));
    memcpy(kept->data + first_stamp, block->data + first_stamp, REEF_BLOCK_DATA - first_stamp);
}

static void assert_file_holds(const char *stem, ZSTD_DCtx *zstd, const struct state *expected)
{
    g_autofree struct state *found = g_new0(struct state, 1);
    struct reef_live_file live;
    g_assert_true(reef_read_live_file(stem, zstd, keep_block, found, &live, NULL));
    g_assert_false(live.is_damaged);
    found->ticks = live.status.ticks;
    reef_pending_snapshot(&live.definitions, &found->definitions);
    g_assert_cmpmem(found, sizeof *found, expected, sizeof *expected);
}

static void copy_and_read(const char *stem, uint64_t max_size)
{
    g_autofree char *path = g_strconcat(stem, REEF_LIVE_SUFFIX, NULL);
    struct reef_output file = {.descriptor = open(path, O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
    g_autofree struct reef_block *blocks = g_new0(struct reef_block, MOST_BUFFERS);
    g_autofree struct state *expected = g_new0(struct state, 1);
    struct reef_buffer buffers[MOST_BUFFERS];
    struct reef_live_page page = {0};
    struct reef_mirror mirror = {0};
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    reef_settings.max_size = max_size;
    file_size = 0;
    uint32_t count = 0;
    unsigned turns = 0;
    for (uint32_t copy = 1; copy <= COPIES; copy++) {
        if (count == 0 || (count < MOST_BUFFERS && below(40) == 0)) {
            buffers[count] = (struct reef_buffer){.block = &blocks[count],
                                                  .next = count > 0 ? &buffers[count - 1] : NULL,
                                                  .shadow = reef_shadow_new(),
                                                  .slot = count};
            count++;
        }
        for (uint32_t i = 0; i < count; i++)
            if (below(3) > 0)
                change(&blocks[i], i);
        reef_live_store_status(&page.status, &(struct reef_status){.ticks = copy});
        reef_pending_start(&page.definitions, copy);
        page.definitions.fill += below(4) == 0 ? below(REEF_PENDING_ROOM + 1) : 0;
        memset(page.definitions.bytes, (int)copy, reef_pending_size(&page.definitions));

        cuts_next_write = copy > 1 && below(8) == 0;
        uint64_t start = mirror.start;
        if (reef_mirror_write(&mirror, &file, &page, &buffers[count - 1], below(2))) {
            memset(expected, 0, sizeof *expected);
            expected->ticks = copy;
            reef_pending_snapshot(&page.definitions, &expected->definitions);
            for (uint32_t i = 0; i < count; i++)
                if (blocks[i].generation % 2 == 1 && reef_fill_events(reef_block_fill(&blocks[i])) > 0)
                    keep_block(expected, &blocks[i]);
        }
        turns += mirror.start != start;
        assert_file_holds(stem, zstd, expected);
        if (max_size > 0)
            g_assert_cmpuint(file_size, <=, REEF_MIRROR_ROOM_FOR_PAGE + count * REEF_MIRROR_ROOM_FOR_BLOCK);
    }
    g_assert_cmpuint(turns, >, 10);
    ZSTD_freeDCtx(zstd);
    close(file.descriptor);
}

int main(int argc, char **argv)
{
    g_assert_cmpint(argc, ==, 2);
    g_autofree char *stem = g_build_filename(argv[1], "process", NULL);
    for (uint32_t seed = 0; seed < 4; seed++) {
        dice = g_rand_new_with_seed(seed);
        copy_and_read(stem, seed % 2 ? 1000000 : 0);
        g_rand_free(dice);
    }
    return 0;
}
