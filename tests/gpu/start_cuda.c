// Does what the CUDA driver does when it starts: calls into the injection library.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    const char *path = getenv("CUDA_INJECTION64_PATH");
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (!initialize || initialize() != 1)
        return 1;
    puts("started");
    return 0;
}
