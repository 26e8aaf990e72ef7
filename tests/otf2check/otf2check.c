/* A strict validator of plain OTF2 archives. It shares no code with reeftrace, so that it can judge its
 * exports. */
#include "conventions.h"
#include "read_definitions.h"
#include "read_events.h"
#include "report.h"

#include <stdio.h>
#include <string.h>

static const char usage[] =
    "usage: otf2check [--exact] [--counts] ANCHOR.otf2\n"
    "  --exact   also demand the conventions of current Score-P\n"
    "  --counts  print what the archive holds, as JSON\n"
    "Exits with 0 if the archive is sound, 1 after one line per broken rule, 2 if it is unreadable.\n";

static void check_contents(const struct archive *archive, bool prints_counts)
{
    if (archive->exact) {
        check_system_conventions(archive);
        check_region_conventions();
    }
    struct counts counts = counts_new();
    read_events(archive, &counts);
    if (prints_counts)
        print_counts(&counts);
    counts_free(&counts);
}

int main(int argc, char **argv)
{
    bool exact = false;
    bool prints_counts = false;
    bool is_misused = false;
    const char *anchor = NULL;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--exact") == 0)
            exact = true;
        else if (strcmp(argv[i], "--counts") == 0)
            prints_counts = true;
        else if (argv[i][0] != '-' && !anchor)
            anchor = argv[i];
        else
            is_misused = true;
    }
    if (is_misused || !anchor) {
        fputs(usage, stderr);
        return EXIT_UNREADABLE;
    }

    struct archive archive = archive_open(anchor, exact);
    read_definitions(&archive);
    /* The remaining checks follow the links between definitions. */
    if (!rule_is_broken("undefined-reference"))
        check_contents(&archive, prints_counts);
    OTF2_Reader_Close(archive.reader);
    return print_reports();
}
