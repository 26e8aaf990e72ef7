// The properties in which an export keeps what OTF2 has no field for.
#ifndef REEF_PLAIN_PROPERTIES_H
#define REEF_PLAIN_PROPERTIES_H

// Of locations.
#define REEF_PROPERTY_CPU_TIME "CPU time (ns)" // and of processes
#define REEF_PROPERTY_PEAK_MEMORY "Peak memory of the process (bytes)"
#define REEF_PROPERTY_THREAD_ID "Thread id"

// Of processes. The first four are the numbers that `struct reef_process` has.
#define REEF_PROPERTY_ENDING "reeftrace ending"
#define REEF_PROPERTY_STAGES "reeftrace stages"
#define REEF_PROPERTY_STATUS "reeftrace status"
#define REEF_PROPERTY_LOSS_EFFECTS "reeftrace loss effects"
#define REEF_PROPERTY_DEVICES "reeftrace devices" // the device's number for each of CUDA's ordinals
#define REEF_PROPERTY_SETUP "reeftrace setup" // "KIND NAME=VALUE" and a tab for each fact, with C's escapes
#define REEF_PROPERTY_SAMPLE_RATE "Samples a second"
#define REEF_PROPERTY_UNSAMPLED "CPU time outside the recording (ns)"
#define REEF_PROPERTY_NODE_GPUS "GPUs of the node"
#define REEF_PROPERTY_VISIBLE_GPUS "Visible GPUs"

// Of devices.
#define REEF_PROPERTY_MULTIPROCESSORS "Multiprocessors"
#define REEF_PROPERTY_WARPS "Warps per multiprocessor"
#define REEF_PROPERTY_WARP_SIZE "Warp size"

// Of the machine, one for each: rank, count, whether it spoils the trace, kind and text.
#define REEF_PROPERTY_LOSS "reeftrace loss"

// Of the calling context that stands for a call site.
#define REEF_PROPERTY_FUNCTION "Called from function"
#define REEF_PROPERTY_MODULE "Called from module"

#endif
