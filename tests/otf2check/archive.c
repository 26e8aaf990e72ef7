#include "archive.h"

#include "report.h"

#include <inttypes.h>
#include <string.h>

static const char anchor_suffix[] = ".otf2";

/* libotf2 reports a failure once per level of its call stack; the first report has the cause. */
static char first_error[512];

static OTF2_ErrorCode remember_error(G_GNUC_UNUSED void *user, G_GNUC_UNUSED const char *file,
                                     G_GNUC_UNUSED uint64_t line, G_GNUC_UNUSED const char *function,
                                     OTF2_ErrorCode code, const char *format, va_list arguments)
{
    if (code > OTF2_SUCCESS && first_error[0] == '\0') {
        g_autofree char *detail = g_strdup_vprintf(format ? format : "", arguments);
        g_snprintf(first_error, sizeof first_error, "%s: %s", OTF2_Error_GetDescription(code), detail);
    }
    return code;
}

void archive_must_read(const struct archive *archive, bool succeeded, const char *what)
{
    if (!succeeded)
        exit_unreadable("%s: cannot read %s: %s", archive->anchor, what, first_error);
    first_error[0] = '\0';
}

struct archive archive_open(const char *anchor, bool exact)
{
    if (!g_str_has_suffix(anchor, anchor_suffix))
        exit_unreadable("%s: the name of an anchor file ends in %s", anchor, anchor_suffix);
    OTF2_Error_RegisterCallback(remember_error, NULL);
    struct archive archive = {OTF2_Reader_Open(anchor), anchor, exact};
    archive_must_read(
        &archive, archive.reader && OTF2_Reader_SetSerialCollectiveCallbacks(archive.reader) == OTF2_SUCCESS,
        "the anchor file");
    return archive;
}

bool archive_has_file(const struct archive *archive, OTF2_LocationRef location, const char *extension)
{
    int stem_length = (int)(strlen(archive->anchor) - strlen(anchor_suffix));
    g_autofree char *path =
        g_strdup_printf("%.*s/%" PRIu64 ".%s", stem_length, archive->anchor, location, extension);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}
