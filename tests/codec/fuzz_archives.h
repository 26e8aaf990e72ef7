// The fuzzer's way into OTF2 archives, plain and packed.
#ifndef REEF_TESTS_FUZZ_ARCHIVES_H
#define REEF_TESTS_FUZZ_ARCHIVES_H

#include "archive/trace.h"

// Once: every input starts from the definitions of this trace's export.
void fuzz_archives_prepare(const struct reef_trace *sound);

// Writes an archive from the input, packs and unpacks it, and returns the path of one of the forms.
const char *fuzz_archives_write(struct reef_bytes input);

#endif
