// Marks a region for each line of a file, and names it by that line: named FILE
#include "include/reeftrace/regions.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    FILE *names = argc > 1 ? fopen(argv[1], "r") : NULL;
    if (!names)
        return 1;
    char *line = NULL;
    size_t size = 0;
    for (ssize_t length; (length = getline(&line, &size, names)) > 0;) {
        line[length - 1] = '\0';
        reeftrace_begin(line);
        for (volatile int i = 0; i < 1000; i++)
            continue;
        reeftrace_end();
    }
    free(line);
    return fclose(names);
}
