// NVTX ranges with known counts and times, in a process without a GPU. The argument picks a scenario.
#include <nvtx3/nvToolsExt.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static nvtxEventAttributes_t named(const char *name)
{
    return (nvtxEventAttributes_t){.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = name};
}

static void *end_range(void *id)
{
    nvtxNameOsThreadA((uint32_t)gettid(), "closer");
    nvtxRangePushA("on thread");
    usleep(20000);
    nvtxRangeEnd(*(const nvtxRangeId_t *)id);
    nvtxRangePop();
    return NULL;
}

static void usual(void)
{
    printf("%d", nvtxRangePop());
    printf(" %d", nvtxRangePushA("outer"));
    printf(" %d", nvtxRangePushW(L"wide \u00e9\u20ac\U0001f600"));
    printf(" %d", nvtxRangePop());
    for (int i = 0; i < 100000; i++) {
        nvtxRangePushA("_Z5innerv");
        nvtxRangePop();
    }
    nvtxMarkA("mark");
    printf(" %d\n", nvtxRangePop());

    // Two domains whose ranges cross.
    nvtxDomainHandle_t domain = nvtxDomainCreateA("solver");
    nvtxEventAttributes_t registered = named(NULL);
    registered.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
    registered.message.registered = nvtxDomainRegisterStringA(domain, "second");
    nvtxRangePushA("first");
    usleep(20000);
    nvtxDomainRangePushEx(domain, &registered);
    usleep(20000);
    nvtxRangePop();
    usleep(20000);
    nvtxDomainRangePop(domain);

    nvtxEventAttributes_t attributes = named("overlapping");
    nvtxRangeId_t ids[] = {nvtxRangeStartA("handed over"), nvtxDomainRangeStartEx(domain, &attributes)};
    pthread_t thread;
    pthread_create(&thread, NULL, end_range, &ids[0]);
    pthread_join(thread, NULL);
    usleep(20000);
    nvtxDomainRangeEnd(domain, ids[1]);
    nvtxRangeEnd(ids[0]);
    nvtxRangeEnd(0);
}

static void excessive(void)
{
    for (int i = 0; i < 2100; i++)
        nvtxRangeStartA("never ended");
    for (int i = 0; i < 100100; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i);
        nvtxMarkA(name);
    }
    for (int i = 0; i < 70000; i++)
        nvtxRangePushA("step 0");
    for (int i = 0; i < 70000; i++)
        nvtxRangePop();
}

static void forked(void)
{
    nvtxRangePushA("around");
    nvtxRangeId_t id = nvtxRangeStartA("open");
    pid_t child = fork();
    nvtxMarkA("after");
    nvtxRangeEnd(id);
    nvtxRangePop();
    if (child > 0)
        waitpid(child, NULL, 0);
}

int main(int argc, char **argv)
{
    const char *scenario = argc > 1 ? argv[1] : "usual";
    if (strcmp(scenario, "excessive") == 0) {
        excessive();
    } else if (strcmp(scenario, "forked") == 0) {
        forked();
    } else if (strcmp(scenario, "killed") == 0) {
        nvtxRangeStartA("open");
        nvtxRangePushA("around");
        raise(SIGKILL);
    } else {
        usual();
    }
    return 0;
}
