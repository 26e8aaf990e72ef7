// A table that sorts by any column, and that can be searched.
import { button, card, html, muted, searchBox, withControls } from "./dom.js";
import { cellText, count, spoken, things, whole } from "./words.js";

const PAGE_ROWS = 100;
const TEXT_TYPES = ["word", "name", "sentence"];

/** @param {Column} column */
function headingOf({ key, heading }) {
    // Some of the text report's headings make sense only beside their neighbours.
    if (heading === "at") return `${spoken(key)} at`;
    return heading && !["rank", "after"].includes(heading) && !key.startsWith("before_") ? heading : spoken(key);
}

/**
 * The class for a change in time.
 * @param {number} change
 */
export function toneOf(change) {
    return change < 0 ? "better" : change > 0 ? "worse" : "";
}

/** @param {Column} column @param {Cell} cell */
function cellOf(column, cell) {
    const isText = TEXT_TYPES.includes(column.type) && cell !== null && typeof cell !== "number";
    const isChange = column.key === "change_ns" || column.key === "growth";
    return html(
        "td",
        { class: isChange ? toneOf(Number(cell)) : column.type, title: isText ? whole(cell) : undefined },
        cellText(column, cell),
    );
}

/**
 * From the least to the most among the ranks, on a scale from 0 to that most.
 * @param {Row} row
 * @param {string} unit
 */
function spreadOf(row, unit) {
    const [least, mean, most] = ["least", "mean", "most"].map((key) => row[`${key}_${unit}`]);
    const part = (/** @type {number} */ value) => `${(98 * value) / most}%`;
    return html(
        "td",
        {},
        most > 0 &&
            html(
                "div",
                { class: "spread" },
                html("div", { style: `left: ${part(least)}; width: ${part(most - least)}` }),
                html("div", { class: "mean", style: `left: ${part(mean)}` }),
            ),
    );
}

/**
 * What is missing comes last either way.
 * @param {Cell} a
 * @param {Cell} b
 * @param {number} direction
 */
function compare(a, b, direction) {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    if (typeof a === "number" || typeof b === "number") return direction * (Number(a) - Number(b));
    return direction * whole(a).localeCompare(whole(b), "en");
}

/** @param {Table} table @param {Row} row */
function textOf(table, row) {
    return table.columns
        .map(({ key, type }) => (TEXT_TYPES.includes(type) ? whole(row[key]) : type === "number" ? row[key] : ""))
        .join(" ");
}

/**
 * Those that the text report shows, and the short texts, unless they are empty throughout.
 * @param {Table} table
 */
function tellingColumns({ columns, rows }) {
    return columns.filter(
        ({ key, heading, type }) =>
            (heading !== undefined || type === "word") && rows.some((row) => row[key] !== null && row[key] !== ""),
    );
}

/**
 * @param {string} title
 * @param {Table} table
 * @param {string} note
 * @param {Column[]} columns
 */
export function tableCard(title, table, note = "", columns = tellingColumns(table)) {
    const spreadAt = columns.findIndex(({ key }) => /^least_(ns|bytes)$/.test(key));
    const spreadUnit = columns[spreadAt]?.key.slice("least_".length);
    const body = html("tbody");
    const tally = html("span", { class: "muted", role: "status" });
    let sorted = table.rows;
    let shown = PAGE_ROWS;
    /** @type {(row: Row) => boolean} */
    let isWanted = () => true;

    const update = () => {
        const rows = sorted.filter(isWanted);
        body.replaceChildren(
            ...rows
                .slice(0, shown)
                .map((row) =>
                    html(
                        "tr",
                        {},
                        ...columns.flatMap((column, i) => [
                            i === spreadAt && spreadOf(row, spreadUnit),
                            cellOf(column, row[column.key]),
                        ]),
                    ),
                ),
        );
        more.hidden = rows.length <= shown;
        const part = rows.length < sorted.length ? `${count(rows.length)} of ` : "";
        tally.textContent = part + things(sorted.length, "row");
    };
    const more = button("Show more rows", () => {
        shown *= 3;
        update();
    });
    const headings = columns.map((column) => {
        const heading = html(
            "th",
            { class: column.type, scope: "col", title: column.key },
            button(headingOf(column), () => {
                const before = heading.getAttribute("aria-sort");
                const ascends = before
                    ? before === "descending"
                    : TEXT_TYPES.includes(column.type) || column.type === "number";
                for (const other of headings) other.removeAttribute("aria-sort");
                heading.setAttribute("aria-sort", ascends ? "ascending" : "descending");
                sorted = [...sorted].sort((a, b) => compare(a[column.key], b[column.key], ascends ? 1 : -1));
                update();
            }),
        );
        return heading;
    });
    const search = searchBox("Search", (matches, isEmpty) => {
        isWanted = (row) => isEmpty || matches(textOf(table, row));
        update();
    });
    update();

    const head = html(
        "tr",
        {},
        ...headings.flatMap((heading, i) => [
            i === spreadAt && html("th", { class: "word muted", scope: "col" }, "spread over ranks"),
            heading,
        ]),
    );
    const section = card(
        title,
        note,
        html("div", { class: "scroller" }, html("table", {}, html("thead", {}, head), body), more),
        table.count > table.rows.length &&
            html(
                "p",
                {},
                muted(
                    `The page holds the first ${count(table.rows.length)} of ${count(table.count)} rows. For all, use `,
                    html("code", {}, `--format csv --table ${table.name}`),
                    ".",
                ),
            ),
    );
    return withControls(section, tally, search);
}

/**
 * The same for one of a run's tables, unless it is empty.
 * @param {Run} run
 * @param {string} name
 * @param {string} title
 * @param {string} [note]
 * @param {(key: string) => boolean} isWanted
 */
export function runTable(run, name, title, note, isWanted = () => true) {
    const table = run.table(name);
    const columns = tellingColumns(table).filter(
        ({ key }) => isWanted(key) && (run.facts.ranks > 1 || !/^(least|mean|most)_/.test(key)),
    );
    return table.count > 0 && columns.length > 1 && tableCard(title, table, note, columns);
}
