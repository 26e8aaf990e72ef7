// Writes the trace that a script on standard input dictates. A tick is a nanosecond. The lines are:
//   process
//   define TYPE NUMBER... [|TEXT]...
//   stream LOCATION SOURCE TIME
//   event TIME TYPE FIELD... [ATTRIBUTE=VALUE]...
#include "archive/event.h"
#include "tests/codec/trace_writer.h"

#include <glib.h>

enum { MOST_NUMBERS = 16 };

static struct process_writer process;
static struct stream_writer stream;

static uint64_t number(const char *word)
{
    return g_ascii_strtoull(word, NULL, 10);
}

static void end_stream(void)
{
    if (stream.process)
        stream_finish(&stream);
    stream.process = NULL;
}

static void end_process(void)
{
    end_stream();
    if (process.events)
        close_process(&process);
}

static void write_definition(char **words, char **texts)
{
    uint64_t numbers[MOST_NUMBERS];
    guint count = MIN(g_strv_length(words) - 1, MOST_NUMBERS);
    for (guint i = 0; i < count; i++)
        numbers[i] = number(words[i + 1]);
    define(&process, (enum reef_definition_type)number(words[0]), numbers, count, (const char *const *)texts,
           g_strv_length(texts));
}

static void write_event(char **words)
{
    struct reef_event event = {.type = (uint8_t)number(words[1])};
    size_t fields = 0;
    for (char **word = words + 2; *word; word++) {
        const char *sign = strchr(*word, '=');
        uint32_t id = (uint32_t)number(*word);
        if (sign)
            reef_event_put(&event, (struct reef_attribute){id, reef_attribute_type(id), number(sign + 1)});
        else
            event.field[fields++] = number(*word);
    }
    stream_stamp(&stream, number(words[0]));
    stream.pen.record = reef_event_encode(&event, stream.pen.record);
    stream.pen.counts += (uint64_t)1 << 32; // one more event
    if (event.type == REEF_ENTER)
        stream.open[stream.depth++] = (uint32_t)event.field[REEF_REGION_FIELD];
    stream.depth -= event.type == REEF_LEAVE;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    write_anchor(argv[1]);
    unsigned processes = 0;
    for (char line[1024]; fgets(line, sizeof line, stdin);) {
        g_auto(GStrv) parts = g_strsplit(g_strchomp(line), "|", -1);
        g_auto(GStrv) words = g_strsplit(g_strchomp(parts[0]), " ", -1);
        if (strcmp(words[0], "process") == 0) {
            end_process();
            process = open_process(argv[1], processes++);
        } else if (strcmp(words[0], "stream") == 0) {
            end_stream();
            stream_start(&stream, &process, (uint32_t)number(words[1]), (enum reef_source)number(words[2]),
                         number(words[3]));
        } else if (strcmp(words[0], "define") == 0) {
            write_definition(words + 1, parts + 1);
        } else {
            write_event(words + 1);
        }
    }
    end_process();
    return 0;
}
