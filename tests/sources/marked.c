/* Marks its own regions. Valid as C89 and as C++. */
#include <reeftrace/regions.h>

#include <stdio.h>

int main(void)
{
    int step;
    errno = EDOM;
    reeftrace_end();
    reeftrace_begin("run");
    for (step = 0; step < 6; step++) {
        char name[16];
#ifdef __cplusplus
        reeftrace::region stepping("step");
#else
        reeftrace_begin("step");
#endif
        sprintf(name, "colour %d", step % 2);
        reeftrace_mark(name);
#ifndef __cplusplus
        reeftrace_end();
#endif
    }
    reeftrace_mark(NULL);
    reeftrace_mark("_Z3foov");
    reeftrace_end();
    reeftrace_begin("never closed");
    puts(errno == EDOM ? "done" : "errno changed");
    return 0;
}
