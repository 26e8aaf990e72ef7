// A small stack machine that adds up the lengths of Collatz sequences. A compiler cannot know which of its
// operations matter, so it suits profile-guided optimisation: see docs/cpu.md.
//
// Usage: interpreter [NUMBERS]
#include <stdio.h>
#include <stdlib.h>

enum operation { PUSH, LOAD, STORE, ADD, MULTIPLY, HALVE, IS_ODD, IS_LESS, JUMP, JUMP_IF, PRINT, HALT };
enum variable { LIMIT, START, VALUE, STEPS, VARIABLES };
enum { STACK_SIZE = 16 };

struct instruction {
    enum operation operation;
    int operand;
};

struct machine {
    long stack[STACK_SIZE];
    long variables[VARIABLES];
    int depth;
    int next;
};

static void check(int holds, const char *complaint)
{
    if (!holds) {
        fprintf(stderr, "interpreter: %s\n", complaint);
        exit(1);
    }
}

static void push(struct machine *machine, long value)
{
    check(machine->depth < STACK_SIZE, "the stack is full");
    machine->stack[machine->depth++] = value;
}

static long pop(struct machine *machine)
{
    check(machine->depth > 0, "the stack is empty");
    return machine->stack[--machine->depth];
}

// Returns 0 at the program's end.
int execute(struct machine *machine, struct instruction instruction)
{
    long value;
    switch (instruction.operation) {
    case PUSH:
        push(machine, instruction.operand);
        break;
    case LOAD:
        push(machine, machine->variables[instruction.operand]);
        break;
    case STORE:
        machine->variables[instruction.operand] = pop(machine);
        break;
    case ADD:
        value = pop(machine);
        push(machine, pop(machine) + value);
        break;
    case MULTIPLY:
        value = pop(machine);
        push(machine, pop(machine) * value);
        break;
    case HALVE:
        push(machine, pop(machine) / 2);
        break;
    case IS_ODD:
        push(machine, pop(machine) & 1);
        break;
    case IS_LESS:
        value = pop(machine);
        push(machine, pop(machine) < value);
        break;
    case JUMP:
        machine->next = instruction.operand;
        break;
    case JUMP_IF:
        if (pop(machine))
            machine->next = instruction.operand;
        break;
    case PRINT:
        printf("%ld steps\n", pop(machine));
        break;
    case HALT:
        return 0;
    }
    return 1;
}

// clang-format off
enum label { NEXT_NUMBER = 0, TEST = 6, COUNT = 15, TRIPLE = 21, DONE = 27 };
static const struct instruction collatz[] = {
    [NEXT_NUMBER] = {LOAD, START}, {PUSH, 1}, {ADD, 0}, {STORE, START}, {LOAD, START}, {STORE, VALUE},
    [TEST] = {LOAD, VALUE}, {PUSH, 2}, {IS_LESS, 0}, {JUMP_IF, DONE},
        {LOAD, VALUE}, {IS_ODD, 0}, {JUMP_IF, TRIPLE}, {LOAD, VALUE}, {HALVE, 0},
    [COUNT] = {STORE, VALUE}, {LOAD, STEPS}, {PUSH, 1}, {ADD, 0}, {STORE, STEPS}, {JUMP, TEST},
    [TRIPLE] = {LOAD, VALUE}, {PUSH, 3}, {MULTIPLY, 0}, {PUSH, 1}, {ADD, 0}, {JUMP, COUNT},
    [DONE] = {LOAD, START}, {LOAD, LIMIT}, {IS_LESS, 0}, {JUMP_IF, NEXT_NUMBER},
        {LOAD, STEPS}, {PRINT, 0}, {HALT, 0},
};
// clang-format on

int main(int argc, char **argv)
{
    struct machine machine = {.variables[LIMIT] = argc > 1 ? strtol(argv[1], NULL, 10) : 100000};
    while (execute(&machine, collatz[machine.next++]))
        continue;
    return 0;
}
