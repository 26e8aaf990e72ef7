#include "cli/doctor/doctor.h"
#include "cli/doctor/probes.h"

static const char *remedy_for(const char *loss)
{
    if (strstr(loss, "another tool"))
        return "Run without Nsight, a debugger or another profiler, and unset CUDA_INJECTION64_PATH.";
    if (strstr(loss, "built without"))
        return "Build it again with -Dtoolkit=DIR, the folder of CUDA 12 or 13.";
    return "Give --cupti or REEFTRACE_CUPTI the libcupti.so of CUDA 12 or 13, no newer than the driver.";
}

static void examine_stalls(struct reef_doctor *doctor)
{
    g_auto(reef_trial) trial = reef_try(doctor, "gpu", NULL, "REEFTRACE_GPU_STALLS=1");
    const char *refusal = reef_trial_loss(&trial, "stalls_unavailable");
    if (trial.status == 0 && trial.report && !refusal)
        reef_find(doctor, REEF_WORKS, "Permissions", NULL, "--gpu-stalls can start the GPU's sampling.");
    else
        reef_find(doctor, REEF_LIMITED, "Permissions", NULL, "--gpu-stalls: %s.",
                  refusal ? refusal : trial.complaint);
}

// Tells a GPU that is out of order from one that only fails under CUPTI.
static void explain_failure(struct reef_doctor *doctor, const reef_trial *traced)
{
    g_auto(reef_trial) plain = reef_try(doctor, "gpu", NULL, "REEFTRACE_GPU=off");
    const reef_trial *failed = plain.status == 0 ? traced : &plain;
    const char *cause = failed->status == REEF_PROBE_FAILED ? failed->answer : failed->complaint;
    if (plain.status == 0)
        reef_find(doctor, REEF_FAILS, "GPU", remedy_for(""), "CUDA works, but not under CUPTI: %s.", cause);
    else
        reef_find(doctor, REEF_FAILS, "GPU",
                  "See what nvidia-smi says, and whether the GPU is free and /dev/nvidia* open to you.",
                  "CUDA does not work here, even without CUPTI: %s.", cause);
}

void reef_examine_gpu(struct reef_doctor *doctor)
{
    g_auto(reef_trial) trial = reef_try(doctor, "gpu", NULL, NULL);
    const char *refusal = reef_trial_loss(&trial, "gpu_unavailable");
    const char *other_loss = reef_trial_loss(&trial, NULL);
    if (trial.status == REEF_PROBE_FOUND_NOTHING) {
        reef_find(doctor, REEF_LIMITED, "GPU",
                  "To try CUPTI, run this where the job will have a GPU: srun --gpus 1 reeftrace doctor",
                  "There is none here%s: %s.",
                  g_getenv("CUDA_VISIBLE_DEVICES") ? ", or CUDA_VISIBLE_DEVICES hides it" : "", trial.answer);
    } else if (trial.status != 0) {
        explain_failure(doctor, &trial);
    } else if (refusal) {
        reef_find(doctor, REEF_FAILS, "GPU", remedy_for(refusal), "%s.", refusal);
    } else if (reef_trial_sum(&trial, "kernels", "launches", "name", REEF_PROBE_KERNEL) != 1 ||
               reef_trial_sum(&trial, "flows", "bytes", "via", "copy") < REEF_PROBE_COPY_BYTES) {
        reef_find(doctor, REEF_FAILS, "GPU", remedy_for(""),
                  "A kernel and a copy ran on %s, but are not both in the trace: %s.", trial.answer,
                  other_loss ? other_loss : "CUPTI gave no reason");
    } else {
        reef_find(doctor, REEF_WORKS, "GPU", NULL, "CUPTI traced a kernel and a copy on %s.", trial.answer);
        if (other_loss)
            reef_find(doctor, REEF_LIMITED, "GPU", NULL, "But %s.", other_loss);
        examine_stalls(doctor);
    }
}
