// The mouse, touch and the keyboard on a timeline.
import { explainOnHover, onKeys } from "./dom.js";
import { AXIS_HEIGHT } from "./timeline-draw.js";
import { bytes, period, time } from "./words.js";

/** @typedef {import("./timeline-panel.js").Panel} Panel */

const SLACK = 4;

/** @param {Panel} panel @param {MouseEvent} event */
function pointOf(panel, event) {
    const { left, top } = panel.canvas.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
}

/** @param {Panel} panel @param {number} x @param {number} y */
function describeArrowAt(panel, x, y) {
    const near = panel.arrows.lines.find(({ x0, y0, x1, y1 }) => {
        const along = ((x - x0) * (x1 - x0) + (y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2);
        return along >= 0 && along <= 1 && Math.hypot(x0 + along * (x1 - x0) - x, y0 + along * (y1 - y0) - y) < 2;
    });
    if (!near) return undefined;
    const { arrow } = near;
    const { lanes } = panel.model;
    return [
        `Message from ${lanes[arrow.from].owner} to ${lanes[arrow.to].owner}`,
        `${bytes(arrow.bytes)} in ${time(arrow.end - arrow.begin)}, from ${period(arrow)}`,
    ];
}

/** @param {Panel} panel */
function zoomToCursor({ cursor, window, model, rowOfPlace }) {
    const item = cursor && model.lanes[rowOfPlace[cursor.place]].track.itemAt(cursor.moment);
    if (item) window.show(item.begin - (item.end - item.begin) / 2, item.end + (item.end - item.begin) / 2);
}

/** @param {Panel} panel @param {NonNullable<Panel["box"]>} box */
function zoomToBox(panel, { x0, y0, x1, y1 }) {
    const first = panel.placeAt(Math.min(y0, y1));
    const places = panel.placeAt(Math.max(y0, y1)) - first + 1;
    if (Math.abs(x1 - x0) > SLACK)
        panel.window.show(panel.momentAt(Math.min(x0, x1)), panel.momentAt(Math.max(x0, x1)));
    if (y0 > AXIS_HEIGHT && Math.abs(y1 - y0) > 4 * SLACK)
        panel.setRowHeight((panel.room() - AXIS_HEIGHT) / places, first);
}

/**
 * A drag pans. With Shift, or from the axis, it draws a box to zoom into.
 * @param {Panel} panel
 */
function followDrags(panel) {
    const { canvas, window } = panel;
    /** @type {{x: number, y: number, begin: number, scroll: number, draws: boolean, hasMoved: boolean} | undefined} */
    let drag;
    canvas.addEventListener("pointerdown", (event) => {
        if (event.button !== 0) return;
        const { x, y } = pointOf(panel, event);
        const draws = event.shiftKey || y < AXIS_HEIGHT;
        drag = { x, y, begin: window.begin, scroll: panel.element.scrollTop, draws, hasMoved: false };
        canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
        const { x, y } = pointOf(panel, event);
        if (!drag || !(drag.hasMoved ||= Math.hypot(x - drag.x, y - drag.y) > SLACK)) return;
        if (drag.draws) {
            panel.box = { x0: drag.x, y0: drag.y, x1: x, y1: drag.y < AXIS_HEIGHT ? canvas.clientHeight : y };
            panel.redraw();
        } else {
            panel.element.scrollTop = drag.scroll - (y - drag.y);
            window.pan(drag.begin - ((x - drag.x) * window.length) / panel.width - window.begin);
        }
    });
    canvas.addEventListener("lostpointercapture", () => {
        if (panel.box) zoomToBox(panel, panel.box);
        else if (drag && !drag.hasMoved && drag.y > AXIS_HEIGHT)
            panel.select(panel.placeAt(drag.y), panel.momentAt(drag.x));
        drag = panel.box = undefined;
        panel.redraw();
    });
    canvas.addEventListener("dblclick", () => zoomToCursor(panel));
}

/**
 * Over the rows' names the wheel scrolls, as anywhere else.
 * @param {Panel} panel
 */
function followWheel(panel) {
    panel.canvas.addEventListener(
        "wheel",
        (event) => {
            const { x } = pointOf(panel, event);
            if (x < panel.gutter) return;
            event.preventDefault();
            const pixels = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
            if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
                panel.window.pan((event.deltaX * pixels * panel.window.length) / panel.width);
            // A pinch comes as small steps with Ctrl.
            else panel.window.zoom(2 ** ((-event.deltaY * pixels) / (event.ctrlKey ? 60 : 240)), panel.momentAt(x));
        },
        { passive: false },
    );
}

/** @param {Panel} panel */
function followKeys(panel) {
    const { window } = panel;
    const here = () =>
        panel.cursor && window.contains(panel.cursor.moment) ? panel.cursor.moment : window.begin + window.length / 2;
    const place = () => panel.cursor?.place ?? panel.placesInView()[0];
    const move = (/** @type {number} */ rows) => () => panel.select(place() + (panel.cursor ? rows : 0), here());
    const page = (/** @type {number} */ direction) => () => move(direction * panel.placesInView().length)();
    const step = (/** @type {number} */ direction) => () =>
        panel.select(
            place(),
            panel.laneAt(place()).track.step(panel.cursor ? here() : window.begin, direction) ?? here(),
        );
    const zoomIn = () => window.zoom(2, here());
    onKeys(panel.canvas, {
        "+": zoomIn,
        "=": zoomIn,
        "-": () => window.zoom(0.5, here()),
        0: () => panel.showAll(),
        ArrowLeft: () => window.pan(-window.length / 5),
        ArrowRight: () => window.pan(window.length / 5),
        ArrowUp: move(-1),
        ArrowDown: move(1),
        PageUp: page(-1),
        PageDown: page(1),
        n: step(1),
        p: step(-1),
        Enter: () => zoomToCursor(panel),
    });
}

/** @param {Panel} panel */
export function followInput(panel) {
    followDrags(panel);
    followWheel(panel);
    followKeys(panel);
    explainOnHover(panel.canvas, (event) => {
        const { x, y } = pointOf(panel, event);
        if (y < AXIS_HEIGHT) return undefined;
        if (x < panel.gutter) return panel.describe(panel.placeAt(y));
        return describeArrowAt(panel, x, y) ?? panel.describe(panel.placeAt(y), panel.momentAt(x));
    });
}
