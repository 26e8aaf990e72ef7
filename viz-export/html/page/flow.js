// The view "Data flow": the places where data lies, and between them arrows as wide as their bytes.
import { sumOf } from "./data.js";
import { card, detailsLine, explainOnHover, legend, showLines, stack, svg } from "./dom.js";
import { runTable } from "./table.js";
import { bytes, things, time } from "./words.js";

/**
 * @typedef {{from: string, to: string, bytes: number, colour: string, flows: Row[], width: number, ends: number[]}}
 * Edge
 */

const PLACES = {
    file: "File",
    host: "Host",
    pinned: "Pinned",
    device: "Device",
    managed: "Managed",
    network: "Network",
};
const KINDS = [
    { name: "Copies and migrations", colour: "transfer", vias: ["copy", "migration"] },
    { name: "MPI and NCCL", colour: "mpi", vias: ["mpi", "collective", "rma", "nccl"] },
    { name: "File I/O", colour: "io", vias: ["io"] },
];
const WIDTH = 1000;
const BOX = { width: 136, height: 54 };
const WIDEST = 38;
const GAP = 9;
const HEAD = 13;

/**
 * A message passes through the network, and so makes two arrows.
 * @param {Row[]} flows
 */
function edgesOf(flows) {
    /** @type {Map<string, Edge>} */
    const edges = new Map();
    for (const flow of flows) {
        const { colour } = KINDS.find(({ vias }) => vias.includes(flow.via)) ?? KINDS[0];
        for (const [from, to] of colour === "mpi"
            ? [
                  [flow.from, "network"],
                  ["network", flow.to],
              ]
            : [[flow.from, flow.to]]) {
            /** @type {Edge} */
            const edge = edges.get(`${from} ${to}`) ?? { from, to, bytes: 0, colour, flows: [], width: 0, ends: [] };
            edge.bytes += flow.bytes;
            edge.flows.push(flow);
            edges.set(`${from} ${to}`, edge);
        }
    }
    return [...edges.values()];
}

/**
 * Arrows that go right arch above the places, and those that go left below. Sets their widths and ends.
 * @param {Edge[]} edges
 * @param {string[]} places
 * @param {number} mostBytes that the widest arrow stands for
 */
function layOut(edges, places, mostBytes) {
    const reach = (/** @type {Edge} */ edge) => places.indexOf(edge.to) - places.indexOf(edge.from);
    // From left to right in the order that keeps an arch from crossing those within it.
    const order = (/** @type {number} */ distance) =>
        distance === 0 ? 0 : Math.sign(distance) * (places.length - Math.abs(distance));
    const sides = places.flatMap((place, index) =>
        [true, false].map((isAbove) => ({
            middle: (WIDTH * (index + 0.5)) / places.length,
            ports: edges
                .filter((edge) => reach(edge) >= 0 === isAbove)
                .flatMap((edge) =>
                    [edge.from, edge.to].flatMap((name, end) =>
                        name === place ? [{ edge, end, order: order(end ? -reach(edge) : reach(edge)) }] : [],
                    ),
                )
                .sort((a, b) => a.order - b.order),
        })),
    );
    const scale = Math.min(
        WIDEST / mostBytes,
        ...sides.map(
            ({ ports }) =>
                (BOX.width - (GAP + 2) * ports.length) / ports.reduce((sum, { edge }) => sum + edge.bytes, 0),
        ),
    );
    for (const edge of edges) edge.width = Math.max(edge.bytes * scale, 1.5);
    for (const { middle, ports } of sides) {
        let x = middle - ports.reduce((sum, { edge }) => sum + edge.width + GAP, -GAP) / 2;
        for (const { edge, end } of ports) {
            edge.ends[end] = x + edge.width / 2;
            x += edge.width + GAP;
        }
    }
    return edges.map((edge) => ({ edge, rise: (reach(edge) >= 0 ? -1 : 1) * (Math.abs(reach(edge)) * 50 + 30) }));
}

/** @param {Edge} edge */
function describe({ from, to, flows, bytes: amount }) {
    return [
        `${from} to ${to}: ${bytes(amount)}`,
        ...flows.map(
            (flow) =>
                `${flow.via}, ${flow.from} to ${flow.to}: ` +
                `${bytes(flow.bytes)} in ${things(flow.count, "transfer")}, ${time(flow.total_ns)}`,
        ),
    ];
}

/** @param {Edge} edge @param {number} rise @param {HTMLElement} details */
function drawArrow(edge, rise, details) {
    const [start, end] = edge.ends;
    const side = Math.sign(rise);
    const foot = (side * BOX.height) / 2;
    const neck = foot + side * HEAD;
    const wing = edge.width / 2 + 4;
    const arrow = svg(
        "g",
        { class: "arrow", tabindex: 0, role: "img", "aria-label": describe(edge)[0] },
        svg("path", {
            d: `M${start},${foot} V${neck} A${Math.abs(end - start) / 2},${Math.abs(rise) - HEAD} 0 0 1 ${end},${neck}`,
            fill: "none",
            stroke: `var(--${edge.colour})`,
            "stroke-width": edge.width,
        }),
        svg("path", { d: `M${end - wing},${neck} H${end + wing} L${end},${foot} Z`, fill: `var(--${edge.colour})` }),
    );
    explainOnHover(arrow, () => describe(edge));
    arrow.addEventListener("focus", () => showLines(details, describe(edge)));
    // A loop is too small to carry its label.
    const y = foot + rise + (edge.from === edge.to ? side * (edge.width / 2 + 13) : 0);
    const label = svg(
        "g",
        { class: "amount", transform: `translate(${(start + end) / 2} ${y})` },
        svg("rect", { x: -33, y: -10, width: 66, height: 20, rx: 10, stroke: `var(--${edge.colour})` }),
        svg("text", { y: 4 }, bytes(edge.bytes)),
    );
    return { arrow, label };
}

/** @param {Run} run @param {Run[]} runs all on the page, which share the scale and the places */
function diagram(run, runs) {
    const flowsOf = (/** @type {Run} */ each) => each.table("flows").rows.filter((flow) => flow.bytes > 0);
    const edges = edgesOf(flowsOf(run));
    if (edges.length === 0) return card("No data moved", "the trace has no copies, messages or file I/O");
    const everyEdge = runs.flatMap((each) => edgesOf(flowsOf(each)));
    const places = Object.entries(PLACES).filter(([key]) =>
        everyEdge.some(({ from, to }) => from === key || to === key),
    );
    const arches = layOut(
        edges,
        places.map(([key]) => key),
        Math.max(...everyEdge.map((edge) => edge.bytes)),
    );
    const margin = BOX.height / 2 + WIDEST / 2 + 24;
    const top = Math.min(0, ...arches.map(({ rise }) => rise)) - margin;
    const bottom = Math.max(-WIDEST, ...arches.map(({ rise }) => rise)) + margin;
    const details = detailsLine("Point at an arrow, or go to it with Tab, for what it is made of.");
    const arrows = arches.map(({ edge, rise }) => drawArrow(edge, rise, details));
    const boxes = places.map(([key, name], index) => {
        const x = (WIDTH * (index + 0.5)) / places.length;
        const arrived = sumOf(
            edges.filter(({ to }) => to === key),
            "bytes",
        );
        return svg(
            "g",
            { class: "place" },
            svg("rect", { x: x - BOX.width / 2, y: -BOX.height / 2, rx: 8, ...BOX }),
            svg("text", { x, y: -3 }, name),
            svg("text", { x, y: 15, class: "note" }, arrived ? `${bytes(arrived)} in` : "nothing in"),
        );
    });
    return card(
        "Data flow",
        "width by bytes, summed over ranks; host memory is pageable or of unknown kind",
        legend(KINDS.filter(({ colour }) => edges.some((edge) => edge.colour === colour))),
        svg(
            "svg",
            { class: "flow", viewBox: `0 ${top} ${WIDTH} ${bottom - top}` },
            ...boxes,
            ...arrows.map(({ arrow }) => arrow),
            ...arrows.map(({ label }) => label),
        ),
        details,
    );
}

/** @param {Run} run @param {Run[]} runs */
export function flowView(run, runs) {
    return stack(
        diagram(run, runs),
        runTable(run, "flows", "Flows"),
        runTable(run, "staging", "Staged through the host", "device, host, MPI, host, device"),
        runTable(run, "unified_memory", "Unified memory"),
        runTable(run, "files", "Files"),
    );
}
