#include "tracer/cpu/frame_rule.h"

#include "tracer/cpu/machine.h"

#include <dwarf.h>

enum { MOST_REMEMBERED = 8, OPERAND_MASK = 0x3f };

struct interpreter {
    struct reef_eh_reader reader;
    struct reef_eh_entry entry;
    uintptr_t target;
    uintptr_t position;
    struct reef_frame_rule rule;
    struct reef_frame_rule initial;
    struct reef_frame_rule remembered[MOST_REMEMBERED];
    unsigned remembered_count;
};

static void set_register(struct interpreter *state, uint64_t column, enum reef_saved where, int32_t offset)
{
    if (column == state->entry.return_column) {
        state->rule.return_address = where;
        state->rule.return_offset = offset;
    } else if (column == REEF_DWARF_FP) {
        state->rule.fp = where;
        state->rule.fp_offset = offset;
    }
}

static void restore_register(struct interpreter *state, uint64_t column)
{
    if (column == REEF_DWARF_FP)
        set_register(state, column, state->initial.fp, state->initial.fp_offset);
    else
        set_register(state, column, state->initial.return_address, state->initial.return_offset);
}

static int32_t scaled(const struct interpreter *state, uint64_t operand)
{
    return (int32_t)(operand * (uint64_t)state->entry.data_factor);
}

static void set_base_register(struct interpreter *state, uint64_t column)
{
    state->rule.base = column == REEF_DWARF_SP   ? REEF_BASE_SP
                       : column == REEF_DWARF_FP ? REEF_BASE_FP
                                                 : REEF_BASE_UNKNOWN;
}

// Compilers and linkers use few expressions, and all start with a register and an offset.
struct expression {
    uint8_t first;
    int32_t offset;
    uint64_t rest_size;
    uint8_t second;
};

static struct expression read_expression(struct reef_eh_reader *reader)
{
    uint64_t size = reef_eh_unsigned(reader);
    uintptr_t end = reader->at + size;
    reader->failed |= size > reader->end - reader->at;
    struct expression expression = {.first = size > 0 ? (uint8_t)reef_eh_fixed(reader, 1) : 0};
    if (expression.first == DW_OP_breg0 + REEF_DWARF_FP || expression.first == DW_OP_breg0 + REEF_DWARF_SP) {
        expression.offset = (int32_t)reef_eh_signed(reader);
        expression.rest_size = end - reader->at;
        expression.second = reader->at < end ? (uint8_t)reef_eh_fixed(reader, 1) : 0;
    }
    reader->at = end;
    return expression;
}

static void set_base_expression(struct interpreter *state)
{
    // An entry of x86-64's procedure linkage table pushes a word near its end.
    enum { STUB_SIZE = 16, STUB_HAS_PUSHED = 11 };
    struct expression expression = read_expression(&state->reader);
    state->rule.base = REEF_BASE_UNKNOWN;
    state->rule.base_offset = expression.offset;
    if (expression.first == DW_OP_breg0 + REEF_DWARF_FP && expression.second == DW_OP_deref &&
        expression.rest_size == 1) {
        state->rule.base = REEF_BASE_AT_FP;
    } else if (expression.first == DW_OP_breg0 + REEF_DWARF_SP && expression.second == DW_OP_breg16) {
        state->rule.base = REEF_BASE_SP;
        state->rule.base_offset = expression.offset + (state->target % STUB_SIZE >= STUB_HAS_PUSHED ? 8 : 0);
    }
}

// False if the operation is not about the base.
static bool change_base(struct interpreter *state, uint8_t operation)
{
    struct reef_eh_reader *reader = &state->reader;
    if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_sf || operation == DW_CFA_def_cfa_register)
        set_base_register(state, reef_eh_unsigned(reader));
    if (operation == DW_CFA_def_cfa || operation == DW_CFA_def_cfa_offset)
        state->rule.base_offset = (int32_t)reef_eh_unsigned(reader);
    else if (operation == DW_CFA_def_cfa_sf || operation == DW_CFA_def_cfa_offset_sf)
        state->rule.base_offset = scaled(state, (uint64_t)reef_eh_signed(reader));
    else if (operation == DW_CFA_def_cfa_expression)
        set_base_expression(state);
    else
        return operation == DW_CFA_def_cfa_register;
    return true;
}

// All remaining operations start with a register.
static void change_register(struct interpreter *state, uint8_t operation)
{
    struct reef_eh_reader *reader = &state->reader;
    uint64_t column = reef_eh_unsigned(reader);
    switch (operation) {
    case DW_CFA_offset_extended:
        set_register(state, column, REEF_SAVED_AT_BASE, scaled(state, reef_eh_unsigned(reader)));
        break;
    case DW_CFA_offset_extended_sf:
        set_register(state, column, REEF_SAVED_AT_BASE, scaled(state, (uint64_t)reef_eh_signed(reader)));
        break;
    case DW_CFA_restore_extended:
        restore_register(state, column);
        break;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        set_register(state, column, operation == DW_CFA_undefined ? REEF_SAVED_NOWHERE : REEF_SAVED_NOT, 0);
        break;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        reef_eh_unsigned(reader);
        set_register(state, column, REEF_SAVED_ELSEWHERE, 0);
        break;
    case DW_CFA_expression:
    case DW_CFA_val_expression: {
        struct expression expression = read_expression(reader);
        bool is_at_fp = operation == DW_CFA_expression && expression.first == DW_OP_breg0 + REEF_DWARF_FP &&
                        expression.rest_size == 0;
        set_register(state, column, is_at_fp ? REEF_SAVED_AT_FP : REEF_SAVED_ELSEWHERE, expression.offset);
        break;
    }
    default:
        reader->failed = true;
    }
}

static void interpret_one(struct interpreter *state)
{
    struct reef_eh_reader *reader = &state->reader;
    uint8_t byte = (uint8_t)reef_eh_fixed(reader, 1);
    uint8_t operation = byte > OPERAND_MASK ? byte & ~OPERAND_MASK : byte;
    switch (operation) {
    case DW_CFA_advance_loc:
        state->position += (byte & OPERAND_MASK) * state->entry.code_factor;
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        state->position +=
            reef_eh_fixed(reader, 1U << (operation - DW_CFA_advance_loc1)) * state->entry.code_factor;
        break;
    case DW_CFA_offset:
        set_register(state, byte & OPERAND_MASK, REEF_SAVED_AT_BASE, scaled(state, reef_eh_unsigned(reader)));
        break;
    case DW_CFA_restore:
        restore_register(state, byte & OPERAND_MASK);
        break;
    case DW_CFA_remember_state:
        reader->failed |= state->remembered_count == MOST_REMEMBERED;
        if (!reader->failed)
            state->remembered[state->remembered_count++] = state->rule;
        break;
    case DW_CFA_restore_state:
        reader->failed |= state->remembered_count == 0;
        if (!reader->failed)
            state->rule = state->remembered[--state->remembered_count];
        break;
    case DW_CFA_GNU_args_size:
        reef_eh_unsigned(reader);
        break;
    case DW_CFA_nop:
    case DW_CFA_GNU_window_save: // on aarch64: the return address is signed
        break;
    default:
        if (!change_base(state, operation))
            change_register(state, operation);
    }
}

static void interpret(struct interpreter *state, uintptr_t start, uintptr_t end)
{
    struct reef_eh_reader *reader = &state->reader;
    reader->at = start;
    reader->end = end;
    while (reader->at < end && !reader->failed && state->position <= state->target)
        interpret_one(state);
}

struct reef_frame_rule reef_frame_rule_at(struct reef_eh_tables tables, uintptr_t address)
{
    struct interpreter state = {.reader.tables = tables, .target = address};
    if (!REEF_CAN_UNWIND || !reef_eh_find(&state.reader, address, &state.entry))
        return (struct reef_frame_rule){.base = REEF_BASE_UNKNOWN};
    if (state.entry.is_signal_frame)
        return (struct reef_frame_rule){.base = REEF_BASE_SIGNAL};
    state.position = state.entry.function;
    interpret(&state, state.entry.shared_start, state.entry.shared_end);
    state.initial = state.rule;
    interpret(&state, state.entry.own_start, state.entry.own_end);
    return state.reader.failed ? (struct reef_frame_rule){.base = REEF_BASE_UNKNOWN} : state.rule;
}
