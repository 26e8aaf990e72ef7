#include "analyzer/store/log_loans.h"

#include "analyzer/store/carrier.h"
#include "archive/desk.h"

// Asking takes long, and a block's neighbours are likely to be needed too, so a whole page comes at once.
#define LIST_OF_PAGES UINT64_MAX // the blocks after the last page come with it

struct reef_log_loans {
    struct reef_log_shelf shelf;
    GMutex mutex;
};

struct request {
    uint64_t log;
    uint64_t page; // or LIST_OF_PAGES
};

static void carry_list(struct reef_carrier *carrier, struct reef_log *log)
{
    struct reef_log_index *index = &log->index;
    REEF_CARRY(carrier, &index->block_count);
    REEF_CARRY(carrier, &index->last_ns);
    REEF_CARRY(carrier, &log->width);
    REEF_CARRY(carrier, &log->last_ns);
    uint32_t seat = log->seat;
    REEF_CARRY(carrier, &seat);
    if (carrier->unpacks) {
        log->seat = seat;
        index->pages = g_new0(struct reef_log_block, reef_full_pages(index));
        index->latest = g_new0(struct reef_log_block, reef_latest_blocks(index));
    }
    for (uint32_t i = 0; i < reef_full_pages(index); i++)
        REEF_CARRY(carrier, &index->pages[i].last_ns);
}

// Their list comes first, and then their bytes. Those that lie together are read together.
static void give_blocks(struct reef_spill *spill, struct reef_log_block *blocks, uint32_t count,
                        struct reef_carrier *answer)
{
    reef_carry(answer, blocks, count * sizeof *blocks);
    for (uint32_t i = 0; i < count;) {
        uint64_t place = blocks[i].place;
        guint size = 0;
        for (; i < count && blocks[i].place == reef_spill_place_after(place, size); i++)
            size += blocks[i].size;
        GByteArray *parcel = g_byte_array_set_size(answer->parcel, answer->parcel->len + size);
        reef_spill_get(spill, place, parcel->data + parcel->len - size, size);
    }
}

static GByteArray *lend(void *context, const GByteArray *question)
{
    const struct reef_log_shelf *shelf = &((struct reef_log_loans *)context)->shelf;
    struct request request;
    memcpy(&request, question->data, sizeof request);
    struct reef_log *log = &shelf->logs[request.log];
    struct reef_carrier answer = reef_packing();
    if (request.page == LIST_OF_PAGES) {
        carry_list(&answer, log);
        give_blocks(shelf->spill, log->index.latest, reef_latest_blocks(&log->index), &answer);
    } else {
        struct reef_log_page page;
        reef_spill_get(shelf->spill, log->index.pages[request.page].place, &page, sizeof page);
        give_blocks(shelf->spill, page.blocks, REEF_PAGE_BLOCKS, &answer);
    }
    return answer.parcel;
}

struct reef_log_loans *reef_log_loans_open(const struct reef_log_shelf *shelf)
{
    if (reef_crew_size() == 1)
        return NULL;
    struct reef_log_loans *loans = g_new(struct reef_log_loans, 1);
    loans->shelf = *shelf;
    g_mutex_init(&loans->mutex);
    for (size_t i = 0; i < shelf->count; i++)
        if (shelf->writer_of(shelf->context, i) == reef_crew_member())
            shelf->logs[i].whereabouts = REEF_LOG_IS_HERE;
    reef_desk_open(lend, loans);
    return loans;
}

void reef_log_loans_close(struct reef_log_loans *loans)
{
    if (!loans)
        return;
    reef_desk_close();
    g_mutex_clear(&loans->mutex);
    g_free(loans);
}

static struct reef_carrier ask(const struct reef_log_shelf *shelf, struct request request)
{
    struct reef_carrier question = reef_packing();
    REEF_CARRY(&question, &request);
    return reef_unpacking(reef_desk_ask(shelf->writer_of(shelf->context, request.log), question.parcel));
}

static struct reef_log_block store_with_ids(struct reef_spill *spill, const uint8_t *bytes,
                                            const uint32_t *ids)
{
    enum { TIME, ID, WIDTH };
    uint64_t numbers[REEF_LOG_NUMBERS];
    struct reef_log_layout layout;
    memcpy(&layout, bytes, sizeof layout);
    const uint8_t *row = bytes + sizeof layout;
    for (size_t i = 0; i < layout.row_count; i++, row += layout.row_size) {
        numbers[WIDTH * i + TIME] = reef_log_number(&layout, row, TIME);
        numbers[WIDTH * i + ID] = ids[reef_log_number(&layout, row, ID)];
    }
    return reef_log_block_store(spill, numbers, WIDTH * layout.row_count, WIDTH, layout.after_ns);
}

static void take_blocks(const struct reef_log_shelf *shelf, size_t number, struct reef_carrier *answer,
                        struct reef_log_block *blocks, uint32_t count)
{
    const uint32_t *ids = shelf->ids_in(shelf->context, number);
    reef_carry(answer, blocks, count * sizeof *blocks);
    for (struct reef_log_block *block = blocks; count > 0; block++, count--) {
        const uint8_t *bytes = reef_carrier_take(answer, block->size);
        if (ids)
            *block = store_with_ids(shelf->spill, bytes, ids);
        else
            block->place = reef_spill_put(shelf->spill, bytes, block->size);
    }
}

void reef_borrow_log(struct reef_log_loans *loans, const struct reef_log *log)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&loans->mutex);
    size_t number = (size_t)(log - loans->shelf.logs);
    if (log->whereabouts != REEF_LOG_MAY_BE_AWAY)
        return;
    g_auto(reef_carrier) answer = ask(&loans->shelf, (struct request){number, LIST_OF_PAGES});
    carry_list(&answer, &loans->shelf.logs[number]);
    take_blocks(&loans->shelf, number, &answer, log->index.latest, reef_latest_blocks(&log->index));
    loans->shelf.logs[number].whereabouts = REEF_LOG_IS_BORROWED;
}

struct reef_log_block reef_borrow_page(struct reef_log_loans *loans, const struct reef_log *log,
                                       uint32_t page)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&loans->mutex);
    struct reef_log_block *listed = &log->index.pages[page];
    if (listed->size > 0)
        return *listed;
    size_t number = (size_t)(log - loans->shelf.logs);
    g_auto(reef_carrier) answer = ask(&loans->shelf, (struct request){number, page});
    struct reef_log_page borrowed = {0};
    take_blocks(&loans->shelf, number, &answer, borrowed.blocks, REEF_PAGE_BLOCKS);
    // Other threads may be searching the times meanwhile.
    struct reef_log_block stored = reef_log_page_store(loans->shelf.spill, borrowed.blocks);
    listed->place = stored.place;
    listed->size = stored.size;
    return *listed;
}
