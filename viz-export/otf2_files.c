#include "viz-export/otf2_files.h"

enum { MPI_IO, POSIX, MACHINE = 0 };

void reef_otf2_define_io_paradigms(struct reef_otf2_writer *writer)
{
    if (writer->trace->files->len == 0)
        return;
    REEF_DEFINE(writer, IoParadigm, MPI_IO, reef_otf2_string(writer, "MPI-IO"),
                reef_otf2_string(writer, "MPI-IO"), OTF2_IO_PARADIGM_CLASS_PARALLEL,
                OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL, NULL);
    REEF_DEFINE(writer, IoParadigm, POSIX, reef_otf2_string(writer, "POSIX"),
                reef_otf2_string(writer, REEF_FILE_POSIX), OTF2_IO_PARADIGM_CLASS_SERIAL,
                OTF2_IO_PARADIGM_FLAG_OS, 0, NULL, NULL, NULL);
}

void reef_otf2_define_files(struct reef_otf2_writer *writer)
{
    const struct reef_trace *trace = writer->trace;
    g_autoptr(GHashTable) by_path = g_hash_table_new(NULL, NULL);
    for (guint id = 0; id < trace->files->len; id++) {
        void *path = (void *)reef_file_at(trace, id)->path;
        guint next = g_hash_table_size(by_path);
        if (g_hash_table_contains(by_path, path))
            continue;
        g_hash_table_insert(by_path, path, GUINT_TO_POINTER(next));
        REEF_DEFINE(writer, IoRegularFile, next, reef_otf2_string(writer, path), MACHINE);
    }
    for (guint id = 0; id < trace->files->len; id++) {
        const struct reef_file *file = reef_file_at(trace, id);
        // Opening and closing are not recorded for POSIX: one handle stands for all of a process's
        // descriptors.
        bool is_posix = file->comm == REEF_NONE;
        REEF_DEFINE(writer, IoHandle, id, reef_otf2_string(writer, ""),
                    GPOINTER_TO_UINT(g_hash_table_lookup(by_path, file->path)), is_posix ? POSIX : MPI_IO,
                    is_posix ? OTF2_IO_HANDLE_FLAG_PRE_CREATED : OTF2_IO_HANDLE_FLAG_NONE, file->comm,
                    OTF2_UNDEFINED_IO_HANDLE);
        if (is_posix)
            REEF_DEFINE(writer, IoPreCreatedHandleState, id, OTF2_IO_ACCESS_MODE_READ_WRITE,
                        OTF2_IO_STATUS_FLAG_NONE);
    }
}
