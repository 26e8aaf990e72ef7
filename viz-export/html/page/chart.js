// Lines over time, drawn by uPlot.
import { colour, keepDrawn } from "./canvas.js";
import { FONT, html, onKeys } from "./dom.js";
import { moment } from "./words.js";

/** @typedef {{name: string, values: (number | null)[], colour: string, dash?: number[], isFaint?: boolean}} Line */

/** @param {import("uplot").Axis} more @returns {import("uplot").Axis} */
function axis(more) {
    const faint = { stroke: () => colour("line"), width: 1 };
    return { stroke: () => colour("muted"), font: `12px ${FONT}`, grid: faint, ticks: faint, ...more };
}

/** @param {HTMLElement} element @param {import("uplot")} plot @param {number} duration */
function followKeys(element, plot, duration) {
    const [times] = plot.data;
    const move = (/** @type {number} */ steps) => () => {
        const index = Math.max(Math.min((plot.cursor.idx ?? 0) + steps, times.length - 1), 0);
        plot.setCursor({ left: plot.valToPos(times[index], "x"), top: 0 });
    };
    const zoom = (/** @type {number} */ factor) => () => {
        const { min = 0, max = duration } = plot.scales.x;
        const pivot = times[plot.cursor.idx ?? times.length >> 1];
        plot.setScale("x", {
            min: Math.max(pivot - (pivot - min) / factor, 0),
            max: Math.min(pivot + (max - pivot) / factor, duration),
        });
    };
    const step = Math.ceil(times.length / 100);
    onKeys(element, {
        ArrowLeft: move(-step),
        ArrowRight: move(step),
        "+": zoom(2),
        "=": zoom(2),
        "-": zoom(0.5),
        0: () => plot.setScale("x", { min: 0, max: duration }),
    });
}

/**
 * The area between two faint lines is shaded. A drag zooms all charts alike, and a double click goes back.
 * @param {string} title
 * @param {number[]} times
 * @param {Line[]} lines
 * @param {(value: number) => string} words
 * @param {{duration: number, most: number}} limits of the axes
 */
export function chart(title, times, lines, words, { duration, most }) {
    const element = html("div", { tabindex: 0, role: "application", "aria-label": `${title} over time` });
    const faint = [...lines.keys()].filter((i) => lines[i].isFaint).map((i) => i + 1);
    const plot = new uPlot(
        {
            width: 400,
            height: 190,
            cursor: { y: false, sync: { key: "time" } },
            scales: { x: { time: false, min: 0, max: duration }, y: { range: [0, most * 1.05 || 1] } },
            axes: [
                axis({
                    size: 30,
                    space: 80,
                    values: (_, ticks, _axis, _space, step) => ticks.map((tick) => moment(tick, step, duration)),
                }),
                axis({ size: 72, values: (_, ticks) => ticks.map(words) }),
            ],
            series: [
                { label: "at", value: (_, value) => (value === null ? "–" : moment(value, duration / times.length)) },
                ...lines.map((line) => ({
                    label: line.name,
                    stroke: () => `${colour(line.colour)}${line.isFaint ? "66" : ""}`,
                    width: line.isFaint ? 1 : 2,
                    dash: line.dash,
                    points: { show: line.values.filter((value) => value !== null).length < 3 },
                    value: (/** @type {unknown} */ _, /** @type {number | null} */ value) =>
                        value === null ? "–" : words(value),
                })),
            ],
            bands:
                faint.length === 2
                    ? [{ series: [faint[1], faint[0]], fill: () => `${colour(lines[0].colour)}26` }]
                    : [],
        },
        [times, ...lines.map((line) => line.values)],
        element,
    );
    followKeys(element, plot, duration);
    keepDrawn(element, () => {
        plot.setSize({ width: element.clientWidth, height: plot.height });
        plot.redraw(false, true);
    });
    return element;
}
