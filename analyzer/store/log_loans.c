#include "analyzer/store/log_loans.h"

#include "analyzer/store/carrier.h"
#include "archive/desk.h"

// Asking takes long, and a block's neighbours are likely to be needed too.
enum { BLOCKS_A_LOAN = 32 };
#define LIST_OF_BLOCKS UINT64_MAX // a short log comes whole with it

struct reef_log_loans {
    struct reef_log_shelf shelf;
    GMutex mutex;
};

struct request {
    uint64_t log;
    uint64_t first_block; // or LIST_OF_BLOCKS
};

static void carry_list(struct reef_carrier *carrier, struct reef_log *log)
{
    REEF_CARRY(carrier, &log->block_count);
    REEF_CARRY(carrier, &log->width);
    REEF_CARRY(carrier, &log->last_ns);
    if (carrier->unpacks)
        log->blocks = g_new0(struct reef_log_block, log->block_count);
    for (uint32_t i = 0; i < log->block_count; i++)
        REEF_CARRY(carrier, &log->blocks[i].last_ns);
}

static GByteArray *lend(void *context, const GByteArray *question)
{
    const struct reef_log_shelf *shelf = &((struct reef_log_loans *)context)->shelf;
    struct request request;
    memcpy(&request, question->data, sizeof request);
    struct reef_log *log = &shelf->logs[request.log];
    struct reef_carrier carrier = reef_packing();
    if (request.first_block == LIST_OF_BLOCKS) {
        carry_list(&carrier, log);
        if (log->block_count > BLOCKS_A_LOAN)
            return carrier.parcel;
        request.first_block = 0;
    }
    for (uint64_t i = request.first_block; i < MIN(request.first_block + BLOCKS_A_LOAN, log->block_count);
         i++) {
        uint8_t bytes[REEF_LARGEST_LOG_BLOCK];
        size_t size = log->blocks[i].size;
        reef_spill_get(shelf->spill, log->blocks[i].place, bytes, size);
        REEF_CARRY(&carrier, &size);
        reef_carry(&carrier, bytes, size);
    }
    return carrier.parcel;
}

struct reef_log_loans *reef_log_loans_open(const struct reef_log_shelf *shelf)
{
    if (reef_crew_size() == 1)
        return NULL;
    struct reef_log_loans *loans = g_new(struct reef_log_loans, 1);
    loans->shelf = *shelf;
    g_mutex_init(&loans->mutex);
    for (size_t i = 0; i < shelf->count; i++)
        if (shelf->writer_of(shelf->context, i) != reef_crew_member())
            shelf->logs[i].whereabouts = REEF_LOG_IS_AWAY;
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

static void take_blocks(const struct reef_log_shelf *shelf, struct request request,
                        struct reef_carrier *answer)
{
    const struct reef_log *log = &shelf->logs[request.log];
    for (uint64_t i = request.first_block; reef_has_more(answer); i++) {
        uint8_t bytes[REEF_LARGEST_LOG_BLOCK];
        uint64_t numbers[REEF_LOG_NUMBERS];
        size_t size = 0;
        REEF_CARRY(answer, &size);
        reef_carry(answer, bytes, size);
        struct reef_log_layout layout;
        memcpy(&layout, bytes, sizeof layout);
        for (size_t row = 0; row < layout.row_count; row++)
            reef_log_unpack(&layout, bytes + sizeof layout + row * layout.row_size, log->width,
                            numbers + row * log->width);
        uint32_t count = layout.row_count * log->width;
        shelf->translate(shelf->context, request.log, numbers, count);
        // Other threads may be searching the times meanwhile.
        struct reef_log_block stored =
            reef_log_block_store(shelf->spill, numbers, count, log->width, layout.after_ns);
        log->blocks[i].place = stored.place;
        log->blocks[i].size = stored.size;
    }
}

void reef_borrow_log(struct reef_log_loans *loans, const struct reef_log *log)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&loans->mutex);
    size_t number = (size_t)(log - loans->shelf.logs);
    if (log->whereabouts != REEF_LOG_IS_AWAY)
        return;
    g_auto(reef_carrier) answer = ask(&loans->shelf, (struct request){number, LIST_OF_BLOCKS});
    carry_list(&answer, &loans->shelf.logs[number]);
    take_blocks(&loans->shelf, (struct request){number, 0}, &answer);
    loans->shelf.logs[number].whereabouts = REEF_LOG_IS_BORROWED;
}

struct reef_log_block reef_borrow_block(struct reef_log_loans *loans, const struct reef_log *log,
                                        uint32_t block)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&loans->mutex);
    if (log->blocks[block].size > 0)
        return log->blocks[block];
    struct request request = {(size_t)(log - loans->shelf.logs), block - block % BLOCKS_A_LOAN};
    g_auto(reef_carrier) answer = ask(&loans->shelf, request);
    take_blocks(&loans->shelf, request, &answer);
    return log->blocks[block];
}
