// A test program is a list of scenarios, of which its first argument picks one.
#ifndef SCENARIO_H
#define SCENARIO_H

struct scenario {
    const char *name; // NULL ends the list
    void (*play)(void);
};

// Also sets an alarm, so that a program that is meant to hang cannot outlive a failed test for long.
const struct scenario *choose_scenario(const struct scenario *scenarios, int argc, char **argv);

// The second argument, or 0.
long scenario_number(void);

// Prints a line at once.
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Says the name, and waits until the test has made a file of that name in the working directory.
void meet_test(const char *name);

void nap(long milliseconds);
_Noreturn void sleep_forever(void);

#endif
