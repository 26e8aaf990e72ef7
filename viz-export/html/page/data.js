// Unpacks the data at the end of the document: JSON, deflated and in base64.

/** @param {Element} script */
async function unpack(script) {
    const text = atob(script.textContent ?? "");
    const packed = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
    return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** @param {Record<string, TableData>} all @returns {(name: string) => Table} */
function tablesOf(all) {
    /** @type {Map<string, Table>} */
    const made = new Map();
    return (name) => {
        const { count, columns, rows } = all[name] ?? { count: 0, columns: [], rows: [] };
        const toRow = (/** @type {Cell[]} */ cells) => Object.fromEntries(columns.map(({ key }, i) => [key, cells[i]]));
        const table = made.get(name) ?? { name, count, columns, rows: rows.map(toRow) };
        made.set(name, table);
        return table;
    };
}

/** @returns {Promise<Run[]>} */
export function loadRuns() {
    if (!document.querySelector("footer")) throw new Error("its end is missing");
    const timelines = document.querySelectorAll("script.timeline");
    return Promise.all(
        [...document.querySelectorAll("script.run")].map(async (script, index) => {
            /** @type {RunData} */
            const data = await unpack(script);
            const table = tablesOf({ ...data.tables, ...data.digests });
            const role = timelines.length > 1 ? ["Before", "After"][index] : "";
            return { ...data, role, table, facts: table("run").rows[0], loadTimeline: () => unpack(timelines[index]) };
        }),
    );
}

/** The tables of `reeftrace diff`, if this is its page. */
export async function loadComparison() {
    const script = document.querySelector("script.comparison");
    return script ? tablesOf(await unpack(script)) : undefined;
}

/** @param {Row[]} rows @param {string} key */
export function sumOf(rows, key) {
    return rows.reduce((sum, row) => sum + row[key], 0);
}

/**
 * 0 if the page lacks some of the rows.
 * @param {Table} table
 * @param {string} key
 */
export function totalOf(table, key) {
    return table.rows.length === table.count ? sumOf(table.rows, key) : 0;
}

/** @param {Row[]} rows @param {string} key */
export function largestOf(rows, key) {
    return rows.reduce((most, row) => Math.max(most, row[key]), 0);
}
