#include "viz-export/mark_source.h"

#include "archive/nameless_file.h"

struct keeping {
    FILE *file;
    reef_mark_visitor *visit;
    void *context;
};

void reef_mark_source_clear(struct reef_mark_source *source)
{
    g_clear_pointer(&source->kept, fclose);
}

static void keep_mark(void *context, const struct reef_mark *mark)
{
    const struct keeping *keeping = context;
    if (keeping->file)
        fwrite(mark, sizeof *mark, 1, keeping->file);
    keeping->visit(keeping->context, mark);
}

static struct reef_report *analyze(const struct reef_mark_source *source, const char *const *tables,
                                   reef_mark_visitor *visit, void *context)
{
    return reef_analyze(source->trace, &(struct reef_question){.tables = tables,
                                                               .threads = source->threads,
                                                               .see_mark = visit,
                                                               .context = context});
}

struct reef_report *reef_analyze_and_keep_marks(struct reef_mark_source *source, reef_mark_visitor *visit,
                                                void *context)
{
    source->kept = reef_open_nameless_file();
    struct reef_report *report = analyze(source, (const char *const[]){"ranks", "messages", NULL}, keep_mark,
                                         &(struct keeping){source->kept, visit, context});
    uint64_t is_lost = !source->kept || fflush(source->kept) != 0 || ferror(source->kept);
    reef_crew_max(&is_lost, 1);
    if (is_lost)
        reef_mark_source_clear(source);
    return report;
}

void reef_visit_marks(const struct reef_mark_source *source, reef_mark_visitor *visit, void *context)
{
    if (!source->kept) {
        struct reef_report *report = analyze(source, (const char *const[]){NULL}, visit, context);
        g_clear_pointer(&report, reef_report_free);
        return;
    }
    rewind(source->kept);
    for (struct reef_mark mark; fread(&mark, sizeof mark, 1, source->kept) == 1;)
        visit(context, &mark);
    if (ferror(source->kept))
        reef_end_for_lost_file();
}
