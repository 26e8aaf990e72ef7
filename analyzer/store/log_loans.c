#include "analyzer/store/log_loans.h"

#include "analyzer/store/carrier.h"
#include "archive/desk.h"

// Asking takes long, and a block's neighbours are likely to be needed too, so a page's come at once. So do a
// log's first pages with its list, and where they are asked for, several logs.
#define LISTS_OF_PAGES UINT64_MAX

enum { FIRST_PAGES = 2, FULL_ANSWER = 256 << 10, LOCKS = 64 };

struct reef_log_loans {
    struct reef_log_shelf shelf;
    GMutex locks[LOCKS]; // by the log's number
};

struct request {
    uint64_t log;
    uint64_t end;  // of the logs whose lists are wanted
    uint64_t page; // or LISTS_OF_PAGES
    uint64_t from_ns;
    uint64_t until_ns;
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

// Their list comes first, and then the bytes of those asked for, with one more for the walks that go further
// back. Those that lie together are read together.
static void give_blocks(struct reef_spill *spill, struct reef_log_block *blocks, uint32_t count,
                        const struct request *request, struct reef_carrier *answer)
{
    uint32_t first = reef_first_reaching(blocks, count, request->from_ns);
    first -= first > 0;
    uint32_t end = MIN(reef_first_reaching(blocks, count, request->until_ns) + 1, count);
    for (uint32_t i = 0; i < count; i++)
        blocks[i].size = first <= i && i < end ? blocks[i].size : 0;
    reef_carry(answer, blocks, count * sizeof *blocks);
    for (uint32_t i = first; i < end;) {
        uint64_t place = blocks[i].place;
        guint size = 0;
        for (; i < end && blocks[i].place == reef_spill_place_after(place, size); i++)
            size += blocks[i].size;
        GByteArray *parcel = g_byte_array_set_size(answer->parcel, answer->parcel->len + size);
        reef_spill_get(spill, place, parcel->data + parcel->len - size, size);
    }
}

// The blocks after the last page count as one more.
static uint32_t count_blocks(const struct reef_log *log, uint64_t page)
{
    return page < reef_full_pages(&log->index) ? REEF_PAGE_BLOCKS : reef_latest_blocks(&log->index);
}

static void read_list(struct reef_spill *spill, const struct reef_log *log, uint64_t page,
                      struct reef_log_page *list)
{
    if (page < reef_full_pages(&log->index))
        reef_spill_get(spill, log->index.pages[page].place, list, sizeof *list);
    else if (log->index.latest)
        memcpy(list->blocks, log->index.latest, count_blocks(log, page) * sizeof *list->blocks);
}

static void give_page(struct reef_spill *spill, const struct reef_log *log, uint64_t page,
                      const struct request *request, struct reef_carrier *answer)
{
    struct reef_log_page list = {0};
    read_list(spill, log, page, &list);
    give_blocks(spill, list.blocks, count_blocks(log, page), request, answer);
}

// The full ones that come with its list.
static struct reef_share first_pages(const struct reef_log *log, const struct request *request)
{
    uint32_t pages = reef_full_pages(&log->index);
    uint32_t first = reef_first_reaching(log->index.pages, pages, request->from_ns);
    uint32_t last = reef_first_reaching(log->index.pages, pages, request->until_ns);
    return (struct reef_share){first, MIN(MIN(last + 1, first + FIRST_PAGES), pages)};
}

static void give_log(struct reef_spill *spill, struct reef_log *log, const struct request *request,
                     struct reef_carrier *answer)
{
    carry_list(answer, log);
    give_page(spill, log, reef_full_pages(&log->index), request, answer);
    for (struct reef_share pages = first_pages(log, request); pages.first < pages.end; pages.first++)
        give_page(spill, log, pages.first, request, answer);
}

static GByteArray *lend(void *context, const GByteArray *question)
{
    const struct reef_log_shelf *shelf = &((struct reef_log_loans *)context)->shelf;
    struct request request;
    memcpy(&request, question->data, sizeof request);
    struct reef_carrier answer = reef_packing();
    if (request.page != LISTS_OF_PAGES)
        give_page(shelf->spill, &shelf->logs[request.log], request.page, &request, &answer);
    for (size_t i = request.log; i < request.end && shelf->logs[i].whereabouts == REEF_LOG_IS_HERE &&
                                 answer.parcel->len < FULL_ANSWER;
         i++)
        give_log(shelf->spill, &shelf->logs[i], &request, &answer);
    return answer.parcel;
}

struct reef_log_loans *reef_log_loans_open(const struct reef_log_shelf *shelf)
{
    if (reef_crew_size() == 1)
        return NULL;
    struct reef_log_loans *loans = g_new(struct reef_log_loans, 1);
    loans->shelf = *shelf;
    for (int i = 0; i < LOCKS; i++)
        g_mutex_init(&loans->locks[i]);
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
    for (int i = 0; i < LOCKS; i++)
        g_mutex_clear(&loans->locks[i]);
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
        if (block->size == 0)
            continue;
        const uint8_t *bytes = reef_carrier_take(answer, block->size);
        if (ids)
            *block = store_with_ids(shelf->spill, bytes, ids);
        else
            block->place = reef_spill_put(shelf->spill, bytes, block->size);
    }
}

static void take_page(const struct reef_log_shelf *shelf, size_t number, uint32_t page,
                      struct reef_carrier *answer, struct reef_log_page *list)
{
    const struct reef_log *log = &shelf->logs[number];
    uint32_t count = count_blocks(log, page);
    take_blocks(shelf, number, answer, list->blocks, count);
    if (count == REEF_PAGE_BLOCKS) {
        // Other threads may be searching the times meanwhile.
        struct reef_log_block stored = reef_log_page_store(shelf->spill, list->blocks);
        log->index.pages[page].place = stored.place;
        log->index.pages[page].size = stored.size;
    } else if (count > 0) {
        memcpy(log->index.latest, list->blocks, count * sizeof *list->blocks);
    }
}

// Returns the number of the first log that did not come.
static size_t fetch_logs(const struct reef_log_shelf *shelf, size_t number, size_t end)
{
    struct request request = {number, end, LISTS_OF_PAGES, shelf->from_ns, shelf->until_ns};
    g_auto(reef_carrier) answer = ask(shelf, request);
    for (struct reef_log_page list = {0}; reef_has_more(&answer); number++) {
        struct reef_log *log = &shelf->logs[number];
        carry_list(&answer, log);
        take_page(shelf, number, reef_full_pages(&log->index), &answer, &list);
        for (struct reef_share pages = first_pages(log, &request); pages.first < pages.end; pages.first++)
            take_page(shelf, number, pages.first, &answer, &list);
        log->whereabouts = REEF_LOG_IS_BORROWED;
    }
    return number;
}

void reef_borrow_logs_ahead(struct reef_log_loans *loans, const struct reef_log *first, size_t count)
{
    const struct reef_log_shelf *shelf = &loans->shelf;
    for (size_t number = (size_t)(first - shelf->logs), end = number + count; number < end;)
        number =
            shelf->logs[number].whereabouts == REEF_LOG_IS_HERE ? number + 1 : fetch_logs(shelf, number, end);
}

void reef_borrow_log(struct reef_log_loans *loans, const struct reef_log *log)
{
    size_t number = (size_t)(log - loans->shelf.logs);
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&loans->locks[number % LOCKS]);
    if (log->whereabouts == REEF_LOG_MAY_BE_AWAY)
        fetch_logs(&loans->shelf, number, number + 1);
}

static bool has_all(const struct reef_log_page *list, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (list->blocks[i].size == 0)
            return false;
    return true;
}

void reef_borrow_page(struct reef_log_loans *loans, const struct reef_log *log, uint32_t page, bool needs_all,
                      struct reef_log_page *list)
{
    const struct reef_log_shelf *shelf = &loans->shelf;
    size_t number = (size_t)(log - shelf->logs);
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&loans->locks[number % LOCKS]);
    uint32_t count = count_blocks(log, page);
    if (count < REEF_PAGE_BLOCKS || log->index.pages[page].size > 0) {
        read_list(shelf->spill, log, page, list);
        if (!needs_all || has_all(list, count))
            return;
    }
    struct request request = {number, .page = page, needs_all ? 0 : shelf->from_ns,
                              needs_all ? UINT64_MAX : shelf->until_ns};
    g_auto(reef_carrier) answer = ask(shelf, request);
    take_page(shelf, number, page, &answer, list);
}
