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
    { name: "Waiting", colour: "wait", isLine: true },
    { name: "Critical path", colour: "path", isLine: true },
    { name: "Not highlighted", colour: "dimmed" },
];
export const UNTRACED = 0;
export const WAITS = 8;
export const PATH = 9;
export const DIMMED = 10;

/**
 * By the kinds of the table `waits`, in the order of analyzer/marks.h.
 * @type {Record<string, string>}
 */
export const WAIT_KINDS = {
    late_sender: "Late sender",
    late_receiver: "Late receiver",
    collective: "Late to a collective",
    gpu_sync: "Waiting for the GPU",
    gpu_idle: "GPU without work",
};

/** @type {Record<string, string>} */
const BY_PARADIGM = { mpi: "mpi", nccl: "mpi", cuda: "cuda-call", io: "io", pthread: "thread-sync" };

/**
 * For a row of the table `regions`.
 * @param {Row} region
 */
export function colourOfRegion(region) {
    return region.on === "gpu" ? "kernel" : (BY_PARADIGM[region.paradigm] ?? "marked");
}
