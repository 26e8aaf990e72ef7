// Keeps the loader's, the allocator's and the unwinder's locks busy on several threads at once.
// Usage: stress MILLISECONDS LIBRARY...
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <stdexcept>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

static std::atomic<bool> stopping;
static std::atomic<int> mistakes;

__attribute__((noinline)) static void load(const char *path)
{
    void *library = dlopen(path, RTLD_LAZY);
    auto run = library ? reinterpret_cast<long (*)(long)>(dlsym(library, "run")) : nullptr;
    mistakes += !run || run(200) != 200 || dlclose(library) != 0;
}

__attribute__((noinline)) static void allocate()
{
    std::vector<std::vector<char>> blocks;
    for (size_t size = 1; size < 300000; size += size / 2 + 1)
        blocks.emplace_back(size, 'x');
    mistakes += blocks.back().back() != 'x';
}

__attribute__((noinline)) static void throw_and_catch()
{
    try {
        mistakes += std::vector<int>().at(1) + 1;
    } catch (const std::out_of_range &) {
    }
}

__attribute__((noinline)) static void fork_and_wait()
{
    pid_t child = fork();
    if (child == 0)
        _exit(7);
    int status = 0;
    mistakes += waitpid(child, &status, 0) != child || WEXITSTATUS(status) != 7;
}

int main(int argc, char **argv)
{
    std::vector<std::thread> threads;
    auto repeat = [&](auto action) {
        threads.emplace_back([action] {
            while (!stopping)
                action();
        });
    };
    for (int i = 2; i < argc; i++)
        repeat([path = argv[i]] { load(path); });
    repeat(allocate);
    repeat(throw_and_catch);
    repeat(throw_and_catch);
    repeat(fork_and_wait);
    repeat([] { std::thread(allocate).join(); });
    std::this_thread::sleep_for(std::chrono::milliseconds(std::strtol(argv[1], nullptr, 10)));
    stopping = true;
    for (auto &thread : threads)
        thread.join();
    std::printf("%d mistakes\n", mistakes.load());
}
