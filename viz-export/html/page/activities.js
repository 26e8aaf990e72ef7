// The layers of a timeline, in the order of labels.h and grid.h.

export const LAYERS = [
    { name: "Outside traced calls", colour: "untraced" },
    { name: "Regions and functions", colour: "marked" },
    { name: "MPI and NCCL", colour: "mpi" },
    { name: "CUDA calls", colour: "cuda-call" },
    { name: "Thread barriers and joins", colour: "thread-sync" },
    { name: "File I/O", colour: "io" },
    { name: "GPU kernels", colour: "kernel" },
    { name: "GPU copies", colour: "transfer" },
    { name: "Waiting for a rank", colour: "wait", line: "solid" },
    { name: "CPU and GPU waiting for each other", colour: "wait", line: "dotted" },
    { name: "Critical path", colour: "path", line: "solid" },
    { name: "Not highlighted", colour: "dimmed" },
];
export const UNTRACED = 0;
export const WAITS = 8;
export const GPU_WAITS = 9;
export const PATH = 10;
export const DIMMED = 11;

/** In the order of analyzer/marks.h. */
export const MARK_KINDS = [
    { name: "Late sender", layer: WAITS },
    { name: "Late receiver", layer: WAITS },
    { name: "Wait in a collective", layer: WAITS },
    { name: "Waiting for the GPU", layer: GPU_WAITS },
    { name: "GPU without work", layer: GPU_WAITS },
    { name: "On the critical path", layer: PATH },
];

/**
 * For a row of a table of waits.
 * @param {Row} wait
 */
export function nameOfWait({ kind, region }) {
    return kind === "gpu_idle" ? `GPU idle before ${region}` : region;
}

/** @type {Record<string, string>} */
const BY_PARADIGM = { mpi: "mpi", nccl: "mpi", cuda: "cuda-call", io: "io", pthread: "thread-sync" };

/**
 * For a row of the table `regions`.
 * @param {Row} region
 */
export function colourOfRegion(region) {
    return region.on === "gpu" ? "kernel" : (BY_PARADIGM[region.paradigm] ?? "marked");
}
