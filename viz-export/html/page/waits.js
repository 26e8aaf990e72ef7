// The view "Waits and advice": who waited for whom, what the run's length depends on, and what to change.
import { card, sideBySide, stack } from "./dom.js";
import { waitRankings } from "./summary.js";
import { runTable } from "./table.js";

/** @param {Run} run */
export function waitsView(run) {
    const cards = [runTable(run, "stuck", "Calls that never returned"), runTable(run, "advice", "Advice"),
        sideBySide(...waitRankings(run)), runTable(run, "waits", "Waits by rank and cause"),
        runTable(run, "critical_path", "Critical path by rank")];
    return stack(...cards, !cards.some(Boolean) && card("No waits", "nothing in the trace waited for anything else"));
}
