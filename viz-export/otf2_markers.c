#include "viz-export/chosen_marks.h"
#include "viz-export/otf2_writer.h"

void reef_otf2_write_markers(struct reef_otf2_writer *writer, OTF2_Archive *archive)
{
    const struct reef_otf2_layout *layout = writer->layout;
    if (!layout->marks || layout->marks->len == 0)
        return;
    OTF2_MarkerWriter *markers = OTF2_Archive_GetMarkerWriter(archive);
    for (enum reef_mark_kind kind = 0; kind <= REEF_MARK_CRITICAL_PATH; kind++) {
        bool is_wait = kind != REEF_MARK_CRITICAL_PATH;
        reef_otf2_check(writer, OTF2_MarkerWriter_WriteDefMarker(
                                    markers, kind, is_wait ? "Waits" : "Critical path", reef_mark_name(kind),
                                    is_wait ? OTF2_SEVERITY_MEDIUM : OTF2_SEVERITY_HIGH));
    }
    for (guint i = 0; i < layout->marks->len; i++) {
        const struct reef_mark *mark = &g_array_index(layout->marks, struct reef_mark, i);
        g_autofree char *text = reef_words_for_mark(layout->excerpt->whole, mark);
        uint64_t location =
            reef_otf2_location(layout, reef_excerpt_location(layout->excerpt, mark->location));
        reef_otf2_check(writer, OTF2_MarkerWriter_WriteMarker(markers, mark->begin_ns,
                                                              mark->end_ns - mark->begin_ns, mark->kind,
                                                              OTF2_MARKER_SCOPE_LOCATION, location, text));
    }
    reef_otf2_check(writer, OTF2_Archive_CloseMarkerWriter(archive, markers));
}
