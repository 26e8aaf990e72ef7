#include "tracer/cuda/stalls.h"

#include "tracer/core/loss.h"
#include "tracer/core/map.h"
#include "tracer/core/store.h"
#include "tracer/cuda/names.h"

#include <pthread.h>
#include <stdlib.h>

#define REASON_PREFIX "smsp__pcsamp_warps_issue_stalled_"

enum {
    MOST_REASONS = 128,
    PLACES = 1024,
    PERIOD_LOG2_CYCLES = 19,
    DEVICE_BUFFER_SIZE = 64 << 20, // an eighth of CUPTI's default, which the program may need itself
};

struct places {
    CUpti_PCSamplingData data;
    CUpti_PCSamplingPCData places[PLACES];
    CUpti_PCSamplingStallReason reasons[PLACES][MOST_REASONS];
};

struct kernel {
    uint64_t key; // its region
    uint64_t samples[MOST_REASONS];
};

struct sampler {
    struct sampler *next;
    CUcontext context;
    size_t reason_count;
    uint32_t reason_ids[MOST_REASONS];
    char reason_names[MOST_REASONS][CUPTI_STALL_REASON_STRING_SIZE];
    struct reef_map kernels;
    struct places fetched;
    struct places last; // CUPTI's own, which holds the rest once sampling has stopped
};

static pthread_mutex_t sampling = PTHREAD_MUTEX_INITIALIZER;
static struct sampler *samplers;

static void prepare(struct places *places)
{
    places->data = (CUpti_PCSamplingData){
        .size = sizeof places->data, .collectNumPcs = PLACES, .pPcData = places->places};
    for (int i = 0; i < PLACES; i++)
        places->places[i] =
            (CUpti_PCSamplingPCData){.size = sizeof *places->places, .stallReason = places->reasons[i]};
}

// Each reason has a twin that counts only the cycles in which no warp issued.
static CUptiResult choose_reasons(struct sampler *sampler)
{
    size_t count = 0;
    char *names[MOST_REASONS];
    for (int i = 0; i < MOST_REASONS; i++)
        names[i] = sampler->reason_names[i];
    CUptiResult result = reef_cupti.PCSamplingGetNumStallReasons(&(CUpti_PCSamplingGetNumStallReasonsParams){
        CUpti_PCSamplingGetNumStallReasonsParamsSize, NULL, sampler->context, &count});
    count = count < MOST_REASONS ? count : MOST_REASONS;
    if (result == CUPTI_SUCCESS)
        result = reef_cupti.PCSamplingGetStallReasons(
            &(CUpti_PCSamplingGetStallReasonsParams){CUpti_PCSamplingGetStallReasonsParamsSize, NULL,
                                                     sampler->context, count, sampler->reason_ids, names});
    for (size_t i = 0; i < count; i++) {
        if (strncmp(names[i], REASON_PREFIX, strlen(REASON_PREFIX)) != 0 || strstr(names[i], "_not_issued"))
            continue;
        const char *reason = names[i] + strlen(REASON_PREFIX);
        sampler->reason_ids[sampler->reason_count] = sampler->reason_ids[i];
        memmove(names[sampler->reason_count++], reason, strlen(reason) + 1);
    }
    return result;
}

#define SETTING(name) .attributeType = CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##name, .attributeData

static CUptiResult configure(struct sampler *sampler)
{
    CUptiResult result = choose_reasons(sampler);
    if (result != CUPTI_SUCCESS)
        return result;
    prepare(&sampler->fetched);
    prepare(&sampler->last);
    CUpti_PCSamplingConfigurationInfo settings[] = {
        {SETTING(STALL_REASON).stallReasonData = {sampler->reason_count, sampler->reason_ids}},
        {SETTING(SAMPLING_DATA_BUFFER).samplingDataBufferData = {&sampler->last.data}},
        {SETTING(COLLECTION_MODE).collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS}},
        {SETTING(SAMPLING_PERIOD).samplingPeriodData = {PERIOD_LOG2_CYCLES}},
        {SETTING(HARDWARE_BUFFER_SIZE).hardwareBufferSizeData = {DEVICE_BUFFER_SIZE}},
    };
    return reef_cupti.PCSamplingSetConfigurationAttribute(&(CUpti_PCSamplingConfigurationInfoParams){
        CUpti_PCSamplingConfigurationInfoParamsSize, NULL, sampler->context,
        sizeof settings / sizeof *settings, settings});
}

static void disable(CUcontext context)
{
    reef_cupti.PCSamplingDisable(
        &(CUpti_PCSamplingDisableParams){CUpti_PCSamplingDisableParamsSize, NULL, context});
}

static void explain(CUptiResult result)
{
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES)
        reef_note_unavailable(
            "stalls_unavailable",
            "warp stalls are not sampled: the driver keeps the GPU's counters for administrators. Run as "
            "root or with CAP_SYS_ADMIN, or have the nvidia module loaded with "
            "NVreg_RestrictProfilingToAdminUsers=0");
    else
        reef_note_unavailable(
            "stalls_unavailable",
            "warp stalls are not sampled: CUPTI answers %s. Only one process at a time can sample a GPU",
            reef_cupti_error(result));
}

void reef_stalls_start(CUcontext context)
{
    struct sampler *sampler = calloc(1, sizeof *sampler);
    CUptiResult result = sampler ? reef_cupti.PCSamplingEnable(&(CUpti_PCSamplingEnableParams){
                                       CUpti_PCSamplingEnableParamsSize, NULL, context})
                                 : CUPTI_ERROR_OUT_OF_MEMORY;
    if (sampler && result == CUPTI_SUCCESS) {
        sampler->context = context;
        if ((result = configure(sampler)) != CUPTI_SUCCESS)
            disable(context);
    }
    if (!sampler || result != CUPTI_SUCCESS) {
        free(sampler);
        explain(result);
        return;
    }
    pthread_mutex_lock(&sampling);
    sampler->next = samplers;
    samplers = sampler;
    pthread_mutex_unlock(&sampling);
}

static void add_up(struct sampler *sampler, const CUpti_PCSamplingData *data)
{
    reef_count_loss(REEF_LOSS_STALLS_DROPPED, data->droppedSamples + (data->hardwareBufferFull != 0));
    for (const CUpti_PCSamplingPCData *place = data->pPcData; place < data->pPcData + data->totalNumPcs;
         place++) {
        struct kernel *kernel =
            reef_map_ensure(&sampler->kernels, reef_kernel_region(place->functionName), sizeof *kernel);
        for (size_t i = 0; kernel && i < place->stallReasonCount; i++)
            for (size_t reason = 0; reason < sampler->reason_count; reason++)
                if (sampler->reason_ids[reason] == place->stallReason[i].pcSamplingStallReasonIndex)
                    kernel->samples[reason] += place->stallReason[i].samples;
    }
}

static void fetch(struct sampler *sampler)
{
    CUpti_PCSamplingData *data = &sampler->fetched.data;
    do {
        CUptiResult result = reef_cupti.PCSamplingGetData(&(CUpti_PCSamplingGetDataParams){
            CUpti_PCSamplingGetDataParamsSize, NULL, sampler->context, data});
        reef_count_loss(REEF_LOSS_STALLS_DROPPED, result == CUPTI_ERROR_OUT_OF_MEMORY);
        if (result != CUPTI_SUCCESS)
            return;
        add_up(sampler, data);
    } while (data->remainingNumPcs > 0 && data->totalNumPcs > 0);
}

static void store(struct sampler *sampler)
{
    for (struct kernel *kernel; (kernel = reef_map_pop(&sampler->kernels)); free(kernel)) {
        uint64_t numbers[1 + MOST_REASONS] = {kernel->key};
        const char *reasons[MOST_REASONS];
        size_t count = 0;
        for (size_t reason = 0; reason < sampler->reason_count; reason++) {
            if (kernel->samples[reason] == 0)
                continue;
            reasons[count++] = sampler->reason_names[reason];
            numbers[count] = kernel->samples[reason];
        }
        reef_define(REEF_DEFINE_STALLS, numbers, 1 + count, reasons, count);
    }
}

void reef_stalls_stop(CUcontext context)
{
    pthread_mutex_lock(&sampling);
    for (struct sampler **link = &samplers; *link;) {
        struct sampler *sampler = *link;
        if (context && sampler->context != context) {
            link = &sampler->next;
            continue;
        }
        *link = sampler->next;
        fetch(sampler);
        disable(sampler->context);
        add_up(sampler, &sampler->last.data);
        reef_count_loss(REEF_LOSS_STALLS_DROPPED, sampler->last.data.remainingNumPcs);
        store(sampler);
        free(sampler);
    }
    pthread_mutex_unlock(&sampling);
}

void reef_stalls_collect(void)
{
    static uint64_t collections;
    static uint64_t store_at;
    pthread_mutex_lock(&sampling);
    bool stores = ++collections >= store_at;
    if (stores)
        store_at = collections + collections / 4;
    for (struct sampler *sampler = samplers; sampler; sampler = sampler->next) {
        fetch(sampler);
        if (stores)
            store(sampler);
    }
    pthread_mutex_unlock(&sampling);
}
