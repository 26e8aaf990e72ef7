// Seeded property tests of the codec. libotf2 is the oracle for the bytes of events.
#include "archive/compress.h"
#include "archive/definition.h"
#include "archive/event.h"
#include "archive/group.h"
#include "archive/quick_decode.h"
#include "archive/write_records.h"

#include <glib.h>
#include <otf2/otf2.h>

enum { IDS = 70000, CHUNK_HEADER = 18, TIMESTAMP = 9, TRAILER = 2 };

static GRand *dice;
static uint32_t same_ids[IDS];
static struct reef_id_map maps[REEF_REF_KINDS];

// Every length of packed integer is equally likely.
static uint64_t random_bits(int most)
{
    int bits = g_rand_int_range(dice, 0, most + 1);
    uint64_t value = (uint64_t)g_rand_int(dice) << 32 | g_rand_int(dice);
    return bits == 0                           ? 0
           : g_rand_int_range(dice, 0, 8) == 0 ? UINT64_MAX >> (64 - bits)
                                               : value >> (64 - bits);
}

static uint64_t random_field(char kind)
{
    return g_ascii_isupper(kind) ? random_bits(16) : random_bits(kind == 'b' ? 8 : kind == 'w' ? 32 : 64);
}

static void random_event(uint8_t type, struct reef_event *event)
{
    const char *layout = reef_record_layouts[type] + (reef_record_layouts[type][0] == '!');
    *event = (struct reef_event){.type = type};
    for (size_t i = 0; layout[i]; i++)
        event->field[i] = random_field(layout[i]);
    if (type == REEF_METRIC) {
        event->field[REEF_METRIC_VALUES] = 1;
        event->field[REEF_METRIC_TYPE] = OTF2_TYPE_UINT64;
    }
    for (uint32_t id = 0; id < REEF_ATTRIBUTE_COUNT && event->attribute_count < 12; id++) {
        OTF2_Type kind = reef_attribute_type(id);
        int bits = kind == OTF2_TYPE_UINT8    ? 8
                   : kind == OTF2_TYPE_UINT32 ? 32
                   : kind == OTF2_TYPE_UINT64 ? 64
                                              : 16;
        if (g_rand_int_range(dice, 0, 10) == 0)
            reef_event_put(event, (struct reef_attribute){id, kind, random_bits(bits)});
    }
}

#define F(i) event->field[i]
#define ORACLE(ours, theirs, ...) \
    case REEF_##ours:             \
        return OTF2_EvtWriter_##theirs(writer, attributes, 1, ##__VA_ARGS__) == OTF2_SUCCESS

// False for the records that the collector does not write.
static bool write_through_libotf2(OTF2_EvtWriter *writer, OTF2_AttributeList *attributes,
                                  const struct reef_event *event)
{
    switch (event->type) {
        ORACLE(BUFFER_FLUSH, BufferFlush, F(0));
        ORACLE(MEASUREMENT_ON_OFF, MeasurementOnOff, F(0));
        ORACLE(ENTER, Enter, F(0));
        ORACLE(LEAVE, Leave, F(0));
        ORACLE(MPI_SEND, MpiSend, F(0), F(1), F(2), F(3));
        ORACLE(MPI_ISEND, MpiIsend, F(0), F(1), F(2), F(3), F(4));
        ORACLE(MPI_ISEND_COMPLETE, MpiIsendComplete, F(0));
        ORACLE(MPI_IRECV_REQUEST, MpiIrecvRequest, F(0));
        ORACLE(MPI_RECV, MpiRecv, F(0), F(1), F(2), F(3));
        ORACLE(MPI_IRECV, MpiIrecv, F(0), F(1), F(2), F(3), F(4));
        ORACLE(MPI_REQUEST_TEST, MpiRequestTest, F(0));
        ORACLE(MPI_REQUEST_CANCELLED, MpiRequestCancelled, F(0));
        ORACLE(MPI_COLLECTIVE_BEGIN, MpiCollectiveBegin);
        ORACLE(MPI_COLLECTIVE_END, MpiCollectiveEnd, F(0), F(1), F(2), F(3), F(4));
        ORACLE(METRIC, Metric, F(0), 1, &(OTF2_Type){OTF2_TYPE_UINT64},
               &(OTF2_MetricValue){.unsigned_int = F(3)});
        ORACLE(RMA_WIN_CREATE, RmaWinCreate, F(0));
        ORACLE(RMA_WIN_DESTROY, RmaWinDestroy, F(0));
        ORACLE(RMA_COLLECTIVE_BEGIN, RmaCollectiveBegin);
        ORACLE(RMA_COLLECTIVE_END, RmaCollectiveEnd, F(0), F(1), F(2), F(3), F(4), F(5));
        ORACLE(RMA_GROUP_SYNC, RmaGroupSync, F(0), F(1), F(2));
        ORACLE(RMA_REQUEST_LOCK, RmaRequestLock, F(0), F(1), F(2), F(3));
        ORACLE(RMA_RELEASE_LOCK, RmaReleaseLock, F(0), F(1), F(2));
        ORACLE(RMA_PUT, RmaPut, F(0), F(1), F(2), F(3));
        ORACLE(RMA_GET, RmaGet, F(0), F(1), F(2), F(3));
        ORACLE(RMA_ATOMIC, RmaAtomic, F(0), F(1), F(2), F(3), F(4), F(5));
        ORACLE(RMA_COMPLETE_BLOCKING, RmaOpCompleteBlocking, F(0), F(1));
        ORACLE(RMA_COMPLETE_NON_BLOCKING, RmaOpCompleteNonBlocking, F(0), F(1));
        ORACLE(RMA_COMPLETE_REMOTE, RmaOpCompleteRemote, F(0), F(1));
        ORACLE(THREAD_CREATE, ThreadCreate, F(0), F(1));
        ORACLE(THREAD_BEGIN, ThreadBegin, F(0), F(1));
        ORACLE(THREAD_END, ThreadEnd, F(0), F(1));
        ORACLE(IO_CREATE_HANDLE, IoCreateHandle, F(0), F(1), F(2), F(3));
        ORACLE(IO_DESTROY_HANDLE, IoDestroyHandle, F(0));
        ORACLE(IO_SEEK, IoSeek, F(0), (int64_t)F(1), F(2), F(3));
        ORACLE(IO_OPERATION_BEGIN, IoOperationBegin, F(0), F(1), F(2), F(3), F(4));
        ORACLE(IO_OPERATION_ISSUED, IoOperationIssued, F(0), F(1));
        ORACLE(IO_OPERATION_COMPLETE, IoOperationComplete, F(0), F(1), F(2));
        ORACLE(IO_OPERATION_CANCELLED, IoOperationCancelled, F(0), F(1));
        ORACLE(COLLECTIVE_REQUEST, NonBlockingCollectiveRequest, F(0));
        ORACLE(COLLECTIVE_COMPLETE, NonBlockingCollectiveComplete, F(0), F(1), F(2), F(3), F(4), F(5));
        ORACLE(COMM_CREATE, CommCreate, F(0));
        ORACLE(COMM_DESTROY, CommDestroy, F(0));
    default:
        return false;
    }
}

// NOLINTNEXTLINE(misc-unused-parameters): the signature is OTF2's
static OTF2_FlushType flush(G_GNUC_UNUSED void *data, G_GNUC_UNUSED OTF2_FileType type,
                            G_GNUC_UNUSED OTF2_LocationRef location, G_GNUC_UNUSED void *caller,
                            G_GNUC_UNUSED bool last)
{
    return OTF2_FLUSH;
}

static void assert_same_event(const struct reef_event *a, const struct reef_event *b)
{
    const char *layout = reef_record_layouts[a->type];
    size_t size = (strlen(layout) - (layout[0] == '!')) * sizeof *a->field;
    g_assert_cmpuint(a->type, ==, b->type);
    g_assert_true(memcmp(a->field, b->field, size) == 0);
    g_assert_cmpuint(a->attribute_count, ==, b->attribute_count);
    for (unsigned i = 0; i < a->attribute_count; i++) {
        g_assert_cmpuint(a->attributes[i].id, ==, b->attributes[i].id);
        g_assert_cmpuint(a->attributes[i].value, ==, b->attributes[i].value);
    }
}

static GArray *write_random_archive(const char *folder)
{
    GArray *events = g_array_new(FALSE, FALSE, sizeof(struct reef_event));
    OTF2_Archive *archive =
        OTF2_Archive_Open(folder, "oracle", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MAX, OTF2_CHUNK_SIZE_MIN,
                          OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_FlushCallbacks flushing = {.otf2_pre_flush = flush};
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_EvtWriter *writer = OTF2_Archive_GetEvtWriter(archive, 0);
    OTF2_AttributeList *attributes = OTF2_AttributeList_New();
    while (events->len < 20000) {
        struct reef_event event;
        uint8_t type = (uint8_t)g_rand_int(dice);
        if (!reef_record_layouts[type])
            continue;
        random_event(type, &event);
        OTF2_AttributeList_RemoveAllAttributes(attributes);
        for (const struct reef_attribute *each = event.attributes;
             each < event.attributes + event.attribute_count; each++)
            OTF2_AttributeList_AddAttribute(attributes, each->id, each->type,
                                            (OTF2_AttributeValue){.uint64 = each->value});
        if (write_through_libotf2(writer, attributes, &event))
            g_array_append_val(events, event);
    }
    OTF2_AttributeList_Delete(attributes);
    OTF2_Archive_Close(archive);
    return events;
}

static void events_equal_libotf2s(const void *folder)
{
    g_autoptr(GArray) events = write_random_archive(folder);
    g_autofree char *path = g_build_filename(folder, "oracle", "0.evt", NULL);
    g_autofree char *theirs = NULL;
    size_t size;
    g_assert_true(g_file_get_contents(path, &theirs, &size, NULL));
    struct reef_bytes bytes = {(uint8_t *)theirs + CHUNK_HEADER + TIMESTAMP,
                               (uint8_t *)theirs + size - TRAILER, false};
    for (guint i = 0; i < events->len; i++) {
        const struct reef_event *event = &g_array_index(events, struct reef_event, i);
        const uint8_t *start = bytes.at;
        struct reef_event decoded;
        g_assert_cmpint(reef_event_decode(&bytes, maps, &decoded), ==, REEF_DECODED_EVENT);
        assert_same_event(event, &decoded);
        uint8_t ours[1024];
        size_t length = (size_t)(reef_event_encode(event, ours) - ours);
        g_assert_cmpuint(length, ==, bytes.at - start);
        g_assert_true(memcmp(ours, start, length) == 0);
        g_assert_cmpuint(length + REEF_PACKED_MAX, <=, reef_event_bound(event));

        struct reef_bytes cut = {start, start + g_rand_int_range(dice, 0, (int)length), false};
        g_assert_cmpint(reef_event_decode(&cut, maps, &decoded), ==, REEF_DECODED_GARBAGE);
    }
    g_assert_cmpuint(reef_bytes_left(&bytes), ==, 0);
}

static const uint8_t *decode_quickly(const uint8_t *at, struct reef_event *event)
{
    reef_event_drop_attributes(event);
    if (*at == REEF_ATTRIBUTE_LIST && !(at = reef_quick_attributes(at, maps, event)))
        return NULL;
    return *at == REEF_ENTER || *at == REEF_LEAVE ? reef_quick_region(at, *at == REEF_ENTER, maps, event)
                                                  : reef_quick_operation(at, maps, event);
}

// The bytes are no more than it may read, so that a sanitizer sees any step beyond.
static void the_quick_decoder_agrees_or_declines(void)
{
    g_autofree uint8_t *bytes = g_malloc(REEF_QUICK_REACH);
    unsigned taken_despite_damage = 0;
    for (int round = 0; round < 300000; round++) {
        uint8_t type = (uint8_t)g_rand_int_range(dice, REEF_ENTER, REEF_RMA_COMPLETE_BLOCKING + 1);
        if (!reef_record_layouts[type])
            continue;
        struct reef_event written;
        random_event(type, &written);
        memset(bytes, (uint8_t)random_bits(8), REEF_QUICK_REACH);
        int length = (int)(reef_event_encode(&written, bytes) - bytes);
        int flaws = round % 4;
        for (int i = 0; i < flaws; i++)
            bytes[g_rand_int_range(dice, 0, length)] = (uint8_t)random_bits(8);

        struct reef_event quick;
        const uint8_t *end = decode_quickly(bytes, &quick);
        if (flaws == 0 && (type == REEF_ENTER || type == REEF_LEAVE || reef_is_quick_operation(type)))
            g_assert_true(end == bytes + length);
        if (!end)
            continue;
        struct reef_event careful;
        struct reef_bytes rest = {bytes, bytes + REEF_QUICK_REACH, false};
        g_assert_cmpint(reef_event_decode(&rest, maps, &careful), ==, REEF_DECODED_EVENT);
        g_assert_true(end == rest.at);
        assert_same_event(&careful, &quick);
        for (uint32_t id = 0; id < REEF_ATTRIBUTE_COUNT; id++)
            g_assert_cmpuint(reef_event_attribute(&quick, id, 7), ==, reef_event_attribute(&careful, id, 7));
        taken_despite_damage += flaws > 0;
    }
    g_assert_cmpuint(taken_despite_damage, >, 1000);
}

static void fill_block(struct reef_block *block, GArray *ticks, int bits, size_t room)
{
    reef_block_start(block, 5, REEF_SOURCE_INLINE, 9, random_bits(62), NULL, 0);
    struct reef_pen pen = reef_pen_open(block);
    do {
        uint64_t now = block->last_ticks + random_bits(bits);
        g_array_append_val(ticks, now);
        reef_pen_stamp(&pen, now);
        reef_pen_short_record(&pen, REEF_ENTER, (uint32_t)random_bits(bits));
    } while (reef_pen_has_room(&pen, room));
    reef_pen_commit(&pen);
}

static void frames_keep_everything_and_notice_any_flip(void)
{
    static struct reef_block block;
    static struct reef_compressor compressor;
    static uint8_t expanded[REEF_MAX_EVENT_FRAME];
    ZSTD_DCtx *zstd = ZSTD_createDCtx();
    for (int round = 0; round < 200; round++) {
        g_autoptr(GArray) ticks = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        fill_block(&block, ticks, round % 33,
                   round % 2 ? REEF_BLOCK_MARGIN : REEF_BLOCK_DATA - random_bits(14));
        compressor.hurry_ticks = round % 5 ? 0 : UINT32_MAX;
        size_t size = reef_compress_block(&compressor, &block);
        struct reef_frame_header header;
        g_assert_true(reef_frame_parse_header(compressor.frame, size, &header));
        g_assert_true(reef_frame_expand(zstd, &header, compressor.frame + header.header_size, expanded));
        size_t record_bytes = reef_fill_bytes(block.committed);
        g_assert_true(memcmp(expanded, block.data, record_bytes) == 0);
        g_assert_cmpuint(header.events, ==, ticks->len);
        uint64_t now = header.base_ticks;
        for (guint i = 0; i < ticks->len; i++) {
            for (unsigned plane = 0; plane < header.planes; plane++)
                now += (uint64_t)expanded[record_bytes + plane * header.stamps + i] << 8 * plane;
            g_assert_cmpuint(now, ==, g_array_index(ticks, uint64_t, i));
        }
        g_assert_cmpuint(header.last_ticks, ==, now);

        compressor.frame[g_rand_int_range(dice, 0, round % 3 ? (int)size : 64)] ^= 1 << round % 8;
        g_assert_false(reef_frame_parse_header(compressor.frame, size, &header) &&
                       reef_frame_expand(zstd, &header, compressor.frame + header.header_size, expanded));
    }
    reef_compressor_release(&compressor);
    ZSTD_freeDCtx(zstd);
}

static void definitions_stay_in_proportion(void)
{
    g_autofree char *name = g_strnfill(REEF_MAX_NAME + 1, 'k');
    struct reef_definition definition = {REEF_DEFINE_STRING, REEF_NUMBERS(0), REEF_TEXTS(name)};
    g_autofree uint8_t *frame = g_malloc(reef_definition_bound(&definition));
    size_t size = reef_definition_frame(&definition, frame);
    struct reef_frame_header header;
    g_assert_true(reef_frame_parse_header(frame, size, &header));
    g_assert_cmpuint(header.expanded_size, >, REEF_MAX_NAME);

    // The same name as a bomb of a few dozen bytes.
    header.flags = REEF_FRAME_COMPRESSED;
    header.stored_size = (uint32_t)ZSTD_compress(frame + header.header_size, size, name, REEF_MAX_NAME, 1);
    reef_frame_finish(&header, frame);
    g_assert_false(reef_frame_parse_header(frame, size, &header));
}

static void groups_keep_their_order(void)
{
    enum { WORLD = 64 };
    for (int round = 0; round < 2000; round++) {
        uint32_t members[WORLD];
        uint32_t size = 0;
        bool is_member[WORLD] = {false};
        uint64_t ranges[(WORLD / 2 + 1) * REEF_RANGE_NUMBERS];
        size_t count = 0;
        for (int run = 0; run < round % 40; run++) {
            int stride = g_rand_int_range(dice, -9, 10);
            for (int rank = g_rand_int_range(dice, 0, WORLD); rank >= 0 && rank < WORLD && !is_member[rank];
                 rank += stride) {
                is_member[rank] = true;
                count = reef_ranges_add(ranges, count, members[size++] = (uint32_t)rank);
            }
        }
        g_autofree struct reef_group *group = reef_group_new(ranges, count, WORLD);
        g_assert_cmpuint(group->size, ==, size);
        g_assert_cmpuint(reef_group_member(group, size), ==, REEF_NONE);
        for (uint32_t i = 0; i < size; i++) {
            g_assert_cmpuint(reef_group_member(group, i), ==, members[i]);
            g_assert_cmpuint(reef_group_position(group, members[i]), ==, i);
        }
        for (uint32_t rank = 0; rank < WORLD; rank++)
            g_assert_cmpint(reef_group_position(group, rank) != REEF_NONE, ==, is_member[rank]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_assert_cmpint(argc, ==, 2); // a folder to write in
    dice = g_rand_new_with_seed(4711);
    for (uint32_t id = 0; id < IDS; id++)
        same_ids[id] = id;
    for (int kind = 0; kind < REEF_REF_KINDS; kind++)
        maps[kind] = (struct reef_id_map){same_ids, IDS};
    g_test_add_data_func("/events", argv[1], events_equal_libotf2s);
    g_test_add_func("/quick", the_quick_decoder_agrees_or_declines);
    g_test_add_func("/frames", frames_keep_everything_and_notice_any_flip);
    g_test_add_func("/definitions", definitions_stay_in_proportion);
    g_test_add_func("/groups", groups_keep_their_order);
    return g_test_run();
}
