// The view "Messages": who sends how much to whom.
import { channels, clamp, colour, freshContext, keepDrawn, roundStep } from "./canvas.js";
import { largestOf } from "./data.js";
import {
    card,
    chooser,
    detailsLine,
    explainOnHover,
    html,
    onKeys,
    showLines,
    sideBySide,
    stack,
    withControls,
} from "./dom.js";
import { runTable } from "./table.js";
import { bytes, count, ranks, things } from "./words.js";

const RAMP = ["ramp-0", "ramp-1", "ramp-2", "ramp-3"];
const MEASURES = [
    { key: "bytes", name: "Bytes", words: bytes },
    { key: "count", name: "Messages", words: count },
];
const MARGIN = { left: 62, top: 40, right: 96 };

/** @param {number} part from 0 to 1 */
function shade(part) {
    const at = part * (RAMP.length - 1);
    const low = Math.min(Math.floor(at), RAMP.length - 2);
    const [from, to] = [low, low + 1].map((index) => channels(colour(RAMP[index])));
    return `rgb(${from.map((value, i) => Math.round(value + (to[i] - value) * (at - low)))})`;
}

/**
 * Logarithmic where the values are far apart.
 * @param {Row[]} cells
 * @param {string} key
 */
function scaleOf(cells, key) {
    const most = Math.max(largestOf(cells, key), 1);
    const least = Math.max(
        cells.reduce((value, cell) => Math.min(value, cell[key]), most),
        1,
    );
    if (most / least < 50)
        return { partOf: (/** @type {number} */ value) => value / most, marks: [0, Math.round(most / 2), most] };
    return {
        partOf: (/** @type {number} */ value) => Math.log(Math.max(value / least, 1)) / Math.log(most / least),
        marks: [least, Math.round(Math.sqrt(least * most)), most],
    };
}

class Matrix {
    /** @param {Run} run @param {Run[]} runs which share the colours */
    constructor(run, runs) {
        this.run = run;
        this.everyCell = runs.flatMap((each) => each.table("matrix").rows);
        this.side = Math.ceil(run.facts.ranks / run.matrixStep);
        this.cells = new Map(run.table("matrix").rows.map((cell) => [cell.from * this.side + cell.to, cell]));
        this.measure = MEASURES[0];
        /** @type {{from: number, to: number} | undefined} */
        this.cursor = undefined;
        this.canvas = html("canvas", {
            class: "matrix",
            tabindex: 0,
            role: "application",
            "aria-label": "Communication matrix",
        });
    }

    get size() {
        return Math.min(
            this.canvas.clientWidth - MARGIN.left - MARGIN.right,
            this.canvas.clientHeight - MARGIN.top - 8,
        );
    }

    /** @param {{from: number, to: number}} at */
    rectangleOf({ from, to }) {
        const edge = (/** @type {number} */ index) => Math.round((index * this.size) / this.side);
        const gap = this.side <= 32 ? 1 : 0;
        return /** @type {const} */ ([
            MARGIN.left + edge(to),
            MARGIN.top + edge(from),
            Math.max(edge(to + 1) - edge(to) - gap, 1),
            Math.max(edge(from + 1) - edge(from) - gap, 1),
        ]);
    }

    /** @param {MouseEvent} event */
    cellAt({ offsetX, offsetY }) {
        const [from, to] = [offsetY - MARGIN.top, offsetX - MARGIN.left].map((at) =>
            Math.floor((at * this.side) / this.size),
        );
        return Math.min(from, to) >= 0 && Math.max(from, to) < this.side ? { from, to } : undefined;
    }

    /** @param {{from: number, to: number}} at */
    describe({ from, to }) {
        const step = this.run.matrixStep;
        const [sender, receiver] = [from, to].map((index) =>
            ranks(index * step, Math.min((index + 1) * step, this.run.facts.ranks) - 1),
        );
        const cell = this.cells.get(from * this.side + to);
        return [
            `From ${sender} to ${receiver}`,
            cell ? `${bytes(cell.bytes)} in ${things(cell.count, "message")}` : "No messages",
        ];
    }

    /** @param {CanvasRenderingContext2D} context */
    drawAxes(context) {
        const { ranks: all } = this.run.facts;
        const perRank = this.size / (this.side * this.run.matrixStep);
        context.fillStyle = colour("muted");
        for (let rank = 0; rank < all; rank += roundStep(48 / perRank)) {
            context.textAlign = "center";
            context.fillText(String(rank), MARGIN.left + (rank + 0.5) * perRank, MARGIN.top - 9);
            context.textAlign = "right";
            context.fillText(String(rank), MARGIN.left - 6, MARGIN.top + (rank + 0.5) * perRank);
        }
        context.textAlign = "center";
        context.fillText("Receiver", MARGIN.left + this.size / 2, 9);
        context.save();
        context.rotate(-Math.PI / 2);
        context.fillText("Sender", -MARGIN.top - this.size / 2, 8);
        context.restore();
    }

    draw() {
        const context = freshContext(this.canvas);
        const { key, words } = this.measure;
        const { partOf, marks } = scaleOf(this.everyCell, key);
        this.drawAxes(context);
        context.fillStyle = colour("hover");
        context.fillRect(MARGIN.left, MARGIN.top, this.size, this.size);
        for (const cell of this.cells.values()) {
            context.fillStyle = shade(partOf(cell[key]));
            context.fillRect(...this.rectangleOf({ from: cell.from, to: cell.to }));
        }
        const left = MARGIN.left + this.size + 14;
        for (let y = 0; y < this.size; y++) {
            context.fillStyle = shade(1 - y / this.size);
            context.fillRect(left, MARGIN.top + y, 12, 1);
        }
        context.fillStyle = context.strokeStyle = colour("ink");
        context.textAlign = "left";
        for (const mark of new Set(marks))
            context.fillText(words(mark), left + 17, MARGIN.top + (1 - partOf(mark)) * this.size);
        context.lineWidth = 2;
        if (this.cursor) context.strokeRect(...this.rectangleOf(this.cursor));
    }
}

/** @param {Run} run @param {Run[]} runs */
function matrixCard(run, runs) {
    const matrix = new Matrix(run, runs);
    const details = detailsLine("Click a cell, or move with the arrow keys.");
    const select = (/** @type {Matrix["cursor"]} */ at) => {
        matrix.cursor = at;
        showLines(details, at ? matrix.describe(at) : []);
        matrix.draw();
    };
    const move = (/** @type {number} */ down, /** @type {number} */ right) => () => {
        const { from, to } = matrix.cursor ?? { from: -down, to: -right };
        select({ from: clamp(from + down, 0, matrix.side - 1), to: clamp(to + right, 0, matrix.side - 1) });
    };
    onKeys(matrix.canvas, {
        ArrowUp: move(-1, 0),
        ArrowDown: move(1, 0),
        ArrowLeft: move(0, -1),
        ArrowRight: move(0, 1),
    });
    matrix.canvas.addEventListener("click", (event) => select(matrix.cellAt(event)));
    explainOnHover(matrix.canvas, (event) => {
        const at = matrix.cellAt(event);
        return at && matrix.describe(at);
    });
    keepDrawn(matrix.canvas, () => matrix.draw());
    const note = run.matrixStep > 1 ? `point to point, in groups of ${run.matrixStep} ranks` : "point to point";
    const measure = chooser(
        "Colour by",
        MEASURES.map(({ name }) => name),
        (index) => {
            matrix.measure = MEASURES[index];
            matrix.draw();
        },
    );
    return withControls(card("Communication matrix", note, matrix.canvas, details), measure);
}

/** @param {Run} run @param {Run[]} runs */
export function messagesView(run, runs) {
    const pairs =
        run.table("matrix").count > 0 && sideBySide(matrixCard(run, runs), runTable(run, "messages", "Pairs"));
    return stack(
        pairs || card("No messages", "no rank sent to another, point to point"),
        runTable(run, "collectives", "Collectives"),
        runTable(run, "nccl", "NCCL"),
    );
}
