#include "symbols/call_sites.h"

static bool is_kernel(const struct reef_trace *trace, const char *name)
{
    for (guint i = 0; i < trace->regions->len; i++) {
        const struct reef_region *region = reef_region_at(trace, i);
        if (region->family == REEF_FAMILY_KERNEL && strcmp(region->name, name) == 0)
            return true;
    }
    return false;
}

// What lies in the program between its own line and the library: a static CUDA runtime, the inline functions
// of the libraries' headers, and the stubs that nvcc makes for a kernel, the outermost of which has its name.
static bool is_plumbing(const struct reef_trace *trace, const struct reef_region *call,
                        const struct reef_source_line *line)
{
    const char *name = line->function->name;
    const char *file = strrchr(line->file, '/') ? strrchr(line->file, '/') + 1 : line->file;
    if (call->family == REEF_FAMILY_MPI)
        return g_str_has_prefix(name, "MPI::") || g_str_has_prefix(name, "PMPI::");
    if (call->family != REEF_FAMILY_CUDA_CALL)
        return false;
    // A driver's call may lie within one of the runtime's that is not recorded.
    bool is_runtimes =
        strstr(name, call->name) || (g_str_has_prefix(name, "cuda") && g_ascii_isupper(name[4]));
    return (is_runtimes && !line->line) || g_str_has_prefix(name, "libcudart_static") ||
           strstr(name, "__device_stub") || strstr(name, "__cudaLaunch") ||
           g_str_has_prefix(file, "cuda_runtime") || g_str_has_suffix(file, ".stub.c") ||
           (call->launching == REEF_LAUNCHES_KERNEL && is_kernel(trace, name));
}

const struct reef_source_line *reef_name_call_site(struct reef_names *names, const struct reef_trace *trace,
                                                   uint32_t site)
{
    if (site == REEF_NONE)
        return reef_line_of(reef_name_stand_in(names, ""));
    // The runtime's own functions may have no names, so the search ends at the outermost that is known.
    const struct reef_call_site *frames = reef_site_at(trace, site);
    const struct reef_source_line *chosen = NULL;
    for (uint32_t frame = frames->depth; frame-- > 0;) {
        const struct reef_place *place =
            reef_name_address(names, frames->process, frames->addresses[frame], frames->time_ns);
        for (const struct reef_source_line *line = place->lines; line <= reef_line_of(place); line++) {
            if (chosen && is_plumbing(trace, reef_region_at(trace, frames->region), line))
                return chosen;
            chosen = line;
        }
    }
    return chosen;
}

char *reef_words_for_line(const struct reef_source_line *line)
{
    g_autofree char *file = g_path_get_basename(line->file);
    return line->line ? g_strdup_printf("%s (%s:%u)", line->function->name, file, line->line)
                      : g_strdup(line->function->name);
}
