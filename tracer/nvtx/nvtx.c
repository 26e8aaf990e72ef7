// NVTX is header-only, so nothing can be interposed. Instead each library that uses it asks us for its
// handlers. The numbers and the layout here are NVTX's binary interface, so no CUDA toolkit is needed.
#include "tracer/core/process.h"
#include "tracer/core/ranges.h"
#include "tracer/core/store.h"
#include "tracer/cuda/names.h"
#include "tracer/nccl/library.h"
#include "tracer/nvtx/texts.h"

#include <stdlib.h>

struct attributes {
    uint16_t version;
    uint16_t size;
    uint32_t category_and_colour[3];
    uint64_t payload[2];
    enum { NARROW = 1, WIDE, REGISTERED } message_type;
    const void *message;
};

// Domains and registered strings are their interned names. The default domain is NULL.
enum action { MARK, START, PUSH };

static uint64_t act(enum action action, const char *domain, const char *name)
{
    static const struct reef_region_kind nvtx = {REEF_FILE_NVTX, OTF2_REGION_ROLE_CODE, OTF2_PARADIGM_CUDA};
    const struct reef_label own = {&nvtx, domain, name ? name : "(unnamed)"};
    bool is_nccls = domain && strcmp(domain, "NCCL") == 0;
    const struct reef_label *label = is_nccls && !reef_nccl_range_is_news(own.name) ? NULL : &own;
    if (action == PUSH)
        return (uint64_t)reef_range_push(domain, label);
    if (action == START)
        return reef_range_start(label);
    reef_range_mark(label);
    return 0;
}

static uint64_t act_wide(enum action action, const char *domain, const wchar_t *name)
{
    char *text = reef_utf8_of(name);
    uint64_t result = act(action, domain, text);
    free(text);
    return result;
}

static uint64_t act_on(enum action action, const char *domain, const struct attributes *attributes)
{
    bool has_message = attributes && attributes->size >= sizeof *attributes;
    if (has_message && attributes->message_type == WIDE)
        return act_wide(action, domain, attributes->message);
    has_message =
        has_message && (attributes->message_type == NARROW || attributes->message_type == REGISTERED);
    return act(action, domain, has_message ? attributes->message : NULL);
}

#define HANDLERS(name, action, type)                                               \
    static type name##_in(const char *domain, const struct attributes *attributes) \
    {                                                                              \
        return (type)act_on(action, domain, attributes);                           \
    }                                                                              \
    static type name(const struct attributes *attributes)                          \
    {                                                                              \
        return (type)act_on(action, NULL, attributes);                             \
    }                                                                              \
    static type name##_narrow(const char *text)                                    \
    {                                                                              \
        return (type)act(action, NULL, text);                                      \
    }                                                                              \
    static type name##_wide(const wchar_t *text)                                   \
    {                                                                              \
        return (type)act_wide(action, NULL, text);                                 \
    }
HANDLERS(mark, MARK, int)
HANDLERS(start, START, uint64_t)
HANDLERS(push, PUSH, int)

static int pop(void)
{
    return reef_range_pop(NULL);
}

static void end_in(const char *domain, uint64_t id)
{
    (void)domain;
    reef_range_end(id);
}

static const char *intern_wide(const wchar_t *wide)
{
    char *text = reef_utf8_of(wide);
    const char *interned = reef_intern(text);
    free(text);
    return interned;
}

static const char *register_narrow(const char *domain, const char *text)
{
    (void)domain;
    return reef_intern(text);
}

static const char *register_wide(const char *domain, const wchar_t *text)
{
    (void)domain;
    return intern_wide(text);
}

static void name_thread(uint32_t thread, const char *name)
{
    if (name)
        reef_define(REEF_DEFINE_THREAD_NAME, REEF_NUMBERS(thread), REEF_TEXTS(name));
}

static void name_thread_wide(uint32_t thread, const wchar_t *name)
{
    name_thread(thread, intern_wide(name));
}

static void name_stream(void *stream, const char *name)
{
#ifdef REEF_CUPTI_FOLDER
    if (name && reef_process_is_traced())
        reef_name_stream(stream, name);
#else
    (void)stream;
    (void)name;
#endif
}

static void name_stream_wide(void *stream, const wchar_t *name)
{
    name_stream(stream, intern_wide(name));
}

enum { CALLBACK_TABLE = 1, CORE = 1, DRIVER = 2, RUNTIME = 4, DOMAINS = 5 };

static const struct handler {
    int module;
    unsigned slot;
    void *function;
} handlers[] = {
    {CORE, 1, mark},
    {CORE, 2, mark_narrow},
    {CORE, 3, mark_wide},
    {CORE, 4, start},
    {CORE, 5, start_narrow},
    {CORE, 6, start_wide},
    {CORE, 7, reef_range_end},
    {CORE, 8, push},
    {CORE, 9, push_narrow},
    {CORE, 10, push_wide},
    {CORE, 11, pop},
    {CORE, 14, name_thread},
    {CORE, 15, name_thread_wide},
    {DOMAINS, 1, mark_in},
    {DOMAINS, 2, start_in},
    {DOMAINS, 3, end_in},
    {DOMAINS, 4, push_in},
    {DOMAINS, 5, reef_range_pop},
    {DOMAINS, 10, register_narrow},
    {DOMAINS, 11, register_wide},
    {DOMAINS, 12, reef_intern},
    {DOMAINS, 13, intern_wide},
    {DRIVER, 5, name_stream},
    {DRIVER, 6, name_stream_wide},
    {RUNTIME, 3, name_stream},
    {RUNTIME, 4, name_stream_wide},
};

struct callback_table {
    size_t size;
    int (*slots_of)(int module, void ****slots, unsigned *count);
};

REEF_EXPORT int InitializeInjectionNvtx2(const void *(*table_of)(uint32_t id))
{
    const struct callback_table *table = table_of(CALLBACK_TABLE);
    for (size_t i = 0; table && i < sizeof handlers / sizeof *handlers; i++) {
        void ***slots = NULL;
        unsigned count = 0;
        if (table->slots_of(handlers[i].module, &slots, &count) && handlers[i].slot < count &&
            slots[handlers[i].slot])
            *slots[handlers[i].slot] = handlers[i].function;
    }
    return 1;
}
