#include "scenario.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { LONGEST_LIFE_SECONDS = 100 };

static long number;

const struct scenario *choose_scenario(const struct scenario *scenarios, int argc, char **argv)
{
    alarm(LONGEST_LIFE_SECONDS);
    number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (; argc > 1 && scenarios->name; scenarios++)
        if (strcmp(scenarios->name, argv[1]) == 0)
            return scenarios;
    fprintf(stderr, "%s: no such scenario\n", argv[0]);
    exit(2);
}

long scenario_number(void)
{
    return number;
}

void say(const char *format, ...)
{
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    printf("%s\n", line);
    fflush(stdout);
}

void meet_test(const char *name)
{
    say("%s", name);
    while (access(name, F_OK) != 0)
        nap(5);
}

void nap(long milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
}

void sleep_forever(void)
{
    for (;;)
        pause();
}
