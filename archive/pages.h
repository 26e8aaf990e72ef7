// Gives zstd its memory straight from the kernel. Unlike malloc, that is safe in a signal handler.
#ifndef REEF_PAGES_H
#define REEF_PAGES_H

#include <zstd.h>

// NULL without memory. Free with ZSTD_freeCCtx.
ZSTD_CCtx *reef_zstd_context_in_pages(void);

// ZSTD_compress at its fastest ordinary level.
size_t reef_zstd_compress_in_pages(void *out, size_t room, const void *data, size_t size);

#endif
