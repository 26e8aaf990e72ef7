// Reads one thread's samples in time order, one frame at a time.
#ifndef REEF_SAMPLE_READER_H
#define REEF_SAMPLE_READER_H

#include "archive/frame_merge.h"
#include "archive/sampling.h"

struct reef_code_address {
    const struct reef_module *module; // NULL if it is not known
    uint64_t offset;                  // the address as the module's file has it
};

struct reef_sample {
    uint64_t time_ns;
    uint64_t weight_ns; // the CPU time, up to then, that it stands for
    uint32_t depth;     // at least 1
    uint32_t kept;      // this many outermost frames are sure to be those of the sample before
    struct reef_code_address frames[REEF_DEEPEST_STACK]; // outermost first
};

typedef void reef_sample_visitor(void *context, const struct reef_sample *sample);

bool reef_may_have_samples(const struct reef_trace *trace, uint32_t location);

// Frames that cannot be read are counted in `damage`.
void reef_read_samples(struct reef_reading *reading, uint32_t location, struct reef_damage *damage,
                       reef_sample_visitor *visit, void *context);

struct reef_code_address reef_code_address_of(const struct reef_process *process, uint64_t address,
                                              uint64_t time_ns);

// Between the members of a crew, a module goes by its id plus one.
static inline uint32_t reef_module_number(struct reef_code_address code)
{
    return code.module ? code.module->id + 1 : 0;
}

static inline struct reef_code_address reef_numbered_code(const struct reef_trace *trace, uint64_t module,
                                                          uint64_t offset)
{
    return (struct reef_code_address){module ? trace->modules->pdata[module - 1] : NULL, offset};
}

#endif
