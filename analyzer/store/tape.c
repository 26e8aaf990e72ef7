#include "analyzer/store/tape.h"

// Numbers are copied eight bytes at a time, whatever their length.
enum { SLACK = 9 * REEF_LONGEST_GROUP + 8, FIRST_ROOM = 128, MEMORY_FOR_ALL = 8 << 20 };

uint32_t reef_tape_block_for(uint32_t tapes)
{
    return CLAMP(MEMORY_FOR_ALL / MAX(tapes, 1), FIRST_ROOM, REEF_TAPE_BLOCK);
}

static struct reef_tape store(struct reef_spill *spill, const void *bytes, size_t size, uint32_t blocks)
{
    return (struct reef_tape){reef_spill_put(spill, bytes, size), (uint32_t)size, blocks};
}

void reef_tape_add_block(struct reef_tape_writer *writer, const uint8_t *bytes, size_t size)
{
    struct reef_tape block = store(writer->spill, bytes, size, 1);
    writer->blocks = writer->blocks ? writer->blocks : g_array_new(FALSE, FALSE, sizeof block);
    g_array_append_val(writer->blocks, block);
}

void reef_tape_make_room(struct reef_tape_writer *writer)
{
    size_t size = writer->start ? (size_t)(writer->at - writer->start) : 0;
    if (size >= writer->block_size) {
        reef_tape_add_block(writer, writer->start, size);
        writer->at = writer->start;
        return;
    }
    size_t room = MIN(MAX(4 * size, FIRST_ROOM), writer->block_size);
    writer->start = g_realloc(writer->start, room + SLACK);
    writer->at = writer->start + size;
    writer->limit = writer->start + room;
}

struct reef_tape reef_tape_end(struct reef_tape_writer *writer)
{
    struct reef_tape tape = {0};
    if (writer->at != writer->start && !writer->blocks)
        tape = store(writer->spill, writer->start, (size_t)(writer->at - writer->start), 1);
    else if (writer->at != writer->start)
        reef_tape_add_block(writer, writer->start, (size_t)(writer->at - writer->start));
    g_autoptr(GArray) blocks = writer->blocks;
    if (blocks)
        tape = blocks->len == 1 ? g_array_index(blocks, struct reef_tape, 0)
                                : store(writer->spill, blocks->data, blocks->len * sizeof tape, blocks->len);
    g_free(writer->start);
    *writer = reef_tape_begin(writer->spill, writer->block_size);
    return tape;
}

struct reef_tape_reader reef_tape_open(struct reef_spill *spill, const struct reef_tape *tape)
{
    struct reef_tape_reader reader = {.spill = spill, .tape = tape ? *tape : (struct reef_tape){0}};
    if (reader.tape.blocks > 1) {
        reader.blocks = g_malloc(reader.tape.size);
        reef_spill_get(spill, reader.tape.place, reader.blocks, reader.tape.size);
    }
    return reader;
}

void reef_tape_close(struct reef_tape_reader *reader)
{
    g_free(reader->buffer);
    g_free(reader->blocks);
    *reader = (struct reef_tape_reader){0};
}

bool reef_tape_next_block(struct reef_tape_reader *reader)
{
    if (reader->next_block == reader->tape.blocks)
        return false;
    const struct reef_tape *block = reader->blocks ? &reader->blocks[reader->next_block] : &reader->tape;
    reader->next_block++;
    if (block->size > reader->room) {
        g_free(reader->buffer);
        reader->room = block->size + SLACK;
        reader->buffer = g_malloc(reader->room + sizeof(uint64_t));
    }
    reef_spill_get(reader->spill, block->place, reader->buffer, block->size);
    reader->at = reader->buffer;
    reader->end = reader->buffer + block->size;
    return true;
}

GByteArray *reef_tape_parcel(struct reef_spill *spill, const struct reef_tape *tape)
{
    GByteArray *parcel = g_byte_array_set_size(g_byte_array_new(), tape->size);
    reef_spill_get(spill, tape->place, parcel->data, tape->size);
    return parcel;
}
