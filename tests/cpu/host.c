// Loads each library in turn, runs it for 100 ms from another folder, and unloads it.
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int home = open(".", O_RDONLY);
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library || chdir("/") != 0)
            return 1;
        long (*run)(long) = (long (*)(long))dlsym(library, "run");
        printf("%p\n", (void *)run);
        run(100000);
        if (dlclose(library) != 0 || fchdir(home) != 0)
            return 1;
    }
    return 0;
}
