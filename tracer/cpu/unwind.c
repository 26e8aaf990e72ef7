#include "tracer/cpu/unwind.h"

#include "tracer/cpu/frame_rule.h"
#include "tracer/cpu/modules.h"
#include "tracer/cpu/peek.h"

#include <errno.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/resource.h>

enum { CACHE_BITS = 13, MOST_OWN_FRAMES = 32, RED_ZONE = 128, TRUSTED_MAIN_STACK = 8 << 20 };
enum { NO_MODULE = UINT16_MAX };
#define SCRAMBLE 0x9e3779b97f4a7c15ULL

// All threads share the rules without a lock: an entry that is torn, or whose module is gone, fails its
// check.
static struct cached_rule {
    _Atomic uint64_t check;
    _Atomic uint64_t words[2];
} cache[1 << CACHE_BITS];

union packed_rule {
    struct reef_frame_rule rule;
    uint64_t words[2];
};
_Static_assert(sizeof(struct reef_frame_rule) == sizeof(uint64_t[2]), "a rule is cached as two words");

static REEF_THREAD_LOCAL struct {
    uintptr_t low;
    uintptr_t high;
} own_stack;

enum purpose { FOR_CALL_SITE, FOR_SAMPLE, FOR_OTHER_THREAD };

struct walk {
    struct reef_registers registers;
    bool is_after_call; // the pc is a return address
    uintptr_t readable_from;
    uintptr_t readable_size;
};

void reef_unwind_prepare_thread(void)
{
    // The kernel puts these bytes above the main thread's first frame. Asking libc would read /proc.
    uintptr_t top = getauxval(AT_RANDOM);
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    size_t size = limit.rlim_cur / 2 < TRUSTED_MAIN_STACK ? limit.rlim_cur / 2 : TRUSTED_MAIN_STACK;
    void *low = (void *)(top - size);
    if (top - (uintptr_t)__builtin_frame_address(0) > size) {
        pthread_attr_t attributes;
        if (pthread_getattr_np(pthread_self(), &attributes) != 0)
            return;
        pthread_attr_getstack(&attributes, &low, &size);
        pthread_attr_destroy(&attributes);
    }
    own_stack.low = (uintptr_t)low;
    own_stack.high = (uintptr_t)low + size;
}

REEF_INLINE uint64_t check_of(uintptr_t address, union packed_rule packed, uint32_t generation)
{
    return address ^ packed.words[0] ^ packed.words[1] ^ (generation + 1ULL) * SCRAMBLE;
}

__attribute__((noinline)) static union packed_rule work_out_rule(uintptr_t address, enum purpose purpose,
                                                                 struct cached_rule *entry)
{
    int saved_errno = errno;
    union packed_rule packed = {.rule.module = NO_MODULE};
    const struct reef_module_slot *slot = reef_module_at(address, purpose != FOR_SAMPLE);
    uint32_t generation = slot ? slot->generation : 0;
    struct reef_eh_tables tables = slot ? slot->image.tables : (struct reef_eh_tables){0};
    atomic_thread_fence(memory_order_acquire);
    if (generation % 2 == 1 && generation == slot->generation) {
        packed.rule = reef_frame_rule_at(tables, address);
        packed.rule.module = (uint16_t)(slot - reef_modules);
        entry->words[0] = packed.words[0];
        entry->words[1] = packed.words[1];
        entry->check = check_of(address, packed, generation);
    }
    errno = saved_errno;
    return packed;
}

// Not every unloading passes through our dlclose, so samples look for themselves, which call sites cannot
// afford.
REEF_INLINE bool is_known_as_loaded(uint64_t *checked, enum purpose purpose, unsigned module)
{
    if (purpose == FOR_CALL_SITE)
        return reef_modules[module].checked_at == reef_unloads;
    uint64_t bit = 1ULL << module % 64;
    if (!(checked[module / 64] & bit) && reef_module_check(&reef_modules[module]))
        checked[module / 64] |= bit;
    return checked[module / 64] & bit;
}

REEF_INLINE struct reef_frame_rule find_rule(uint64_t *checked, enum purpose purpose, uintptr_t address)
{
    struct cached_rule *entry = &cache[address * SCRAMBLE >> (64 - CACHE_BITS)];
    union packed_rule packed = {.words = {atomic_load_explicit(&entry->words[0], memory_order_relaxed),
                                          atomic_load_explicit(&entry->words[1], memory_order_relaxed)}};
    uint32_t generation = reef_modules[packed.rule.module].generation;
    if (REEF_UNLIKELY(atomic_load_explicit(&entry->check, memory_order_relaxed) !=
                          check_of(address, packed, generation) ||
                      !is_known_as_loaded(checked, purpose, packed.rule.module)))
        packed = work_out_rule(address, purpose, entry);
    return packed.rule;
}

static uintptr_t peek_word(uintptr_t address)
{
    int saved_errno = errno;
    uintptr_t word = 0;
    bool is_whole = reef_peek(address, &word, sizeof word);
    errno = saved_errno;
    return is_whole ? word : 0;
}

__attribute__((no_sanitize("address"))) static inline uintptr_t word_at(const struct walk *walk,
                                                                        uintptr_t base, intptr_t offset)
{
    uintptr_t address = base + (uintptr_t)offset;
    if (address - walk->readable_from < walk->readable_size && address % sizeof address == 0)
        return *(const uintptr_t *)address;
    return base ? peek_word(address) : 0;
}

REEF_INLINE uintptr_t saved_value(const struct walk *walk, enum reef_saved where, uintptr_t base,
                                  int32_t offset, uintptr_t unsaved)
{
    if (where == REEF_SAVED_AT_BASE || where == REEF_SAVED_AT_FP)
        return word_at(walk, where == REEF_SAVED_AT_BASE ? base : walk->registers.fp, offset);
    return where == REEF_SAVED_NOT ? unsaved : 0;
}

// Moves to the caller's frame. Where that fails, its pc is 0.
REEF_INLINE void step(struct walk *walk, struct reef_frame_rule rule)
{
    const struct reef_registers now = walk->registers;
    uintptr_t base = 0;
    if (rule.base == REEF_BASE_SP)
        base = now.sp + (uintptr_t)rule.base_offset;
    else if (rule.base == REEF_BASE_FP && now.fp)
        base = now.fp + (uintptr_t)rule.base_offset;
    else if (rule.base == REEF_BASE_AT_FP)
        base = word_at(walk, now.fp, rule.base_offset);

    struct reef_registers caller = {.sp = base};
    if (rule.base == REEF_BASE_SIGNAL) {
        caller.pc = word_at(walk, now.sp, REEF_SAVED_PC);
        caller.sp = word_at(walk, now.sp, REEF_SAVED_SP);
        caller.fp = word_at(walk, now.sp, REEF_SAVED_FP);
    } else if (base >= now.sp) {
        caller.pc =
            saved_value(walk, rule.return_address, base, rule.return_offset, now.link) & REEF_ADDRESS_MASK;
        caller.fp = saved_value(walk, rule.fp, base, rule.fp_offset, now.fp);
    }
    walk->registers = caller;
    walk->is_after_call = rule.base != REEF_BASE_SIGNAL;
}

// Call after the step by that rule.
static void extend_trail(struct reef_trail *trail, const struct walk *walk, struct reef_frame_rule rule)
{
    uintptr_t place = walk->registers.sp + (uintptr_t)rule.return_offset;
    if (rule.return_address == REEF_SAVED_NOT && trail->length == 0)
        return;
    if (trail->length >= REEF_LONGEST_TRAIL || rule.return_address != REEF_SAVED_AT_BASE ||
        rule.base == REEF_BASE_SIGNAL || place - walk->readable_from >= walk->readable_size) {
        trail->length = REEF_LONGEST_TRAIL + 1;
        return;
    }
    trail->steps[trail->length].place = (const uintptr_t *)place;
    trail->steps[trail->length++].value = word_at(walk, place, 0);
}

REEF_INLINE unsigned unwind(struct reef_registers start, enum purpose purpose, uintptr_t *addresses,
                            unsigned most, struct reef_trail *trail)
{
    struct walk walk;
    walk.registers = start;
    walk.is_after_call = false;
    // Only the part of a thread's own stack that is in use is sure to be mapped.
    bool is_on_own_stack =
        purpose != FOR_OTHER_THREAD && own_stack.low + RED_ZONE <= start.sp && start.sp < own_stack.high;
    walk.readable_from = start.sp - RED_ZONE;
    walk.readable_size = is_on_own_stack ? own_stack.high - sizeof(uintptr_t) - walk.readable_from : 0;
    uint64_t checked[REEF_MODULE_SLOTS / 64] = {0};

    unsigned depth = 0;
    unsigned room = purpose == FOR_CALL_SITE ? most : most - 1;
    for (unsigned frame = 0; depth < room && frame < room + MOST_OWN_FRAMES && walk.registers.pc; frame++) {
        uintptr_t address = walk.registers.pc - walk.is_after_call;
        struct reef_frame_rule rule = find_rule(checked, purpose, address);
        if (rule.module == NO_MODULE)
            break;
        const struct reef_module_slot *module = &reef_modules[rule.module];
        if (purpose == FOR_CALL_SITE ? !module->is_plumbing
                                     : module->image.role != REEF_MODULE_COLLECTOR || frame == 0)
            addresses[depth++] = address;
        if (rule.return_address == REEF_SAVED_NOWHERE || (purpose == FOR_CALL_SITE && depth == room))
            return depth;
        step(&walk, rule);
        if (purpose == FOR_CALL_SITE)
            extend_trail(trail, &walk, rule);
    }
    if (purpose != FOR_CALL_SITE)
        addresses[depth++] = 0;
    return depth;
}

__attribute__((noinline)) unsigned reef_callers(uintptr_t *addresses, unsigned most, struct reef_trail *trail)
{
    trail->length = 0;
    return unwind(reef_registers_here(), FOR_CALL_SITE, addresses, most, trail);
}

uintptr_t reef_call_site(const void *return_address)
{
    uintptr_t address = (uintptr_t)return_address - 1;
    unsigned module = find_rule(NULL, FOR_CALL_SITE, address).module;
    return module == NO_MODULE || reef_modules[module].is_plumbing ? 0 : address;
}

unsigned reef_unwind_interrupted(const ucontext_t *context, uintptr_t *addresses, unsigned most)
{
    return unwind(reef_registers_of(context), FOR_SAMPLE, addresses, most, NULL);
}

unsigned reef_unwind_other(uintptr_t pc, uintptr_t sp, uintptr_t *addresses, unsigned most)
{
    return unwind((struct reef_registers){.pc = pc, .sp = sp}, FOR_OTHER_THREAD, addresses, most, NULL);
}
