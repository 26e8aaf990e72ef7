#include "viz-export/html/page.h"

#include "analyzer/clocks/report.h"
#include "analyzer/print.h"
#include "archive/lend.h"
#include "viz-export/html/json.h"
#include "viz-export/html/matrix.h"
#include "viz-export/html/picture.h"
#include "viz-export/html/tables.h"

#include <zlib.h>

// Bytes of the file, of which the page's own sources take about 200,000.
enum { ROOM_FOR_RUNS = 9000000, ROOM_FOR_COMPARISON = 600000 };
enum { MOST_THRIFT = 20 };

// The document up to its data, as embed.py makes it from page/.
extern const char reef_page_sources[];

struct reef_page {
    unsigned runs;
    GString *data;
};

struct run {
    const struct reef_report *report;
    struct reef_report *digests; // tables that only the page has
    struct reef_picture *picture;
};

struct reef_page *reef_page_new(unsigned runs)
{
    struct reef_page *page = g_new(struct reef_page, 1);
    *page = (struct reef_page){runs, g_string_new(NULL)};
    return page;
}

void reef_page_free(struct reef_page *page)
{
    g_string_free(page->data, TRUE);
    g_free(page);
}

// Moves the JSON into an element. As base64, no name in it can be taken for markup.
static void embed(GString *html, const char *class, GString *json)
{
    uLongf size = compressBound(json->len);
    g_autofree Bytef *packed = g_malloc(size);
    if (compress(packed, &size, (const Bytef *)json->str, json->len) != Z_OK)
        g_error("out of memory");
    g_autofree char *text = g_base64_encode(packed, size);
    g_string_append_printf(html, "<script type=\"text/plain\" class=\"%s\">%s</script>\n", class, text);
    g_string_truncate(json, 0);
}

// The lines of a part of the text report.
static void write_lines(GString *json, const char *key, const struct reef_report *report,
                        void (*print)(FILE *, const struct reef_report *))
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory)
        g_error("out of memory");
    print(memory, report);
    fclose(memory);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    free(text);
    reef_json_open(json, key, '[');
    for (char **line = lines; *line; line++)
        if (**line)
            reef_json_text(json, NULL, *line);
    reef_json_close(json, ']');
}

static void write_run(GString *json, const struct run *run, unsigned thrift)
{
    g_autofree char *path = g_canonicalize_filename(run->picture->trace->path, NULL);
    reef_json_open(json, NULL, '{');
    reef_json_text(json, "version", REEF_VERSION);
    reef_json_text(json, "path", path);
    write_lines(json, "verdict", run->report, reef_print_verdict);
    write_lines(json, "clocks", run->report, reef_print_clocks);
    write_lines(json, "hang", run->report, reef_print_hang);
    reef_json_integer(json, "matrixStep", reef_matrix_step(run->report));
    reef_write_overview(json, run->picture->grid);
    reef_write_curves(json, run->picture->curves);
    reef_json_open(json, "tables", '{');
    reef_write_tables(json, run->report, thrift);
    reef_json_close(json, '}');
    reef_json_open(json, "digests", '{');
    reef_write_tables(json, run->digests, thrift);
    reef_json_close(json, '}');
    reef_json_close(json, '}');
}

// What does not fit gives up rows of its tables, then its single calls, then more rows.
static void embed_run(struct reef_page *page, const struct run *run)
{
    enum { MOST_THRIFT_WHILE_EXACT = 1 };
    g_autoptr(GString) json = g_string_new(NULL);
    gsize start = page->data->len;
    for (unsigned thrift = 0; thrift <= MOST_THRIFT; thrift++) {
        g_string_truncate(page->data, start);
        write_run(json, run, thrift);
        embed(page->data, "run", json);
        reef_write_timeline(json, run->picture, thrift <= MOST_THRIFT_WHILE_EXACT);
        embed(page->data, "timeline", json);
        if (page->data->len - start <= ROOM_FOR_RUNS / page->runs)
            break;
    }
}

struct reef_report *reef_page_analyze(struct reef_page *page, const struct reef_trace *trace,
                                      const struct reef_question *question)
{
    if (!page)
        return reef_analyze(trace, question);
    struct reef_picture *picture = reef_picture_new(trace, page->runs);
    struct reef_question with_marks = *question;
    with_marks.see_mark = reef_overlays_see_mark;
    with_marks.context = picture->overlays;
    struct reef_report *report = reef_analyze(trace, &with_marks);
    // The arrows need all ranks side by side, so the chief draws alone.
    reef_lend_to_chief(trace, &REEF_WHOLE_VIEW);
    if (!reef_is_chief()) {
        reef_picture_free(picture);
        return report;
    }
    reef_picture_read(picture, report, question->threads);
    struct run run = {report, reef_report_new(), picture};
    reef_report_matrix(report, run.digests);
    reef_report_region_tree(picture->tree, picture->labels, run.digests);
    embed_run(page, &run);
    reef_report_free(run.digests);
    reef_picture_free(picture);
    return report;
}

static void print_comparison(FILE *out, const struct reef_report *comparison)
{
    g_autoptr(GString) json = g_string_new(NULL);
    g_autoptr(GString) html = g_string_new(NULL);
    for (unsigned thrift = 0; thrift <= MOST_THRIFT; thrift++) {
        g_string_truncate(html, 0);
        reef_json_open(json, NULL, '{');
        reef_write_tables(json, comparison, thrift);
        reef_json_close(json, '}');
        embed(html, "comparison", json);
        if (html->len <= ROOM_FOR_COMPARISON)
            break;
    }
    fputs(html->str, out);
}

void reef_print_page(FILE *out, const struct reef_page *page, const struct reef_report *comparison)
{
    fputs(reef_page_sources, out);
    fputs(page->data->str, out);
    if (comparison)
        print_comparison(out, comparison);
    // By this the page knows that it has all its data.
    fputs("<footer hidden></footer>\n</body>\n</html>\n", out);
}
