// A short ranking, with a bar under each name.
import { card, html, muted } from "./dom.js";
import { brief, percent, time, whole } from "./words.js";

const MOST_BARS = 6;

/**
 * Nothing if there are no entries.
 * @param {string} title
 * @param {string} note
 * @param {{name: Name, ns: number, colour: string, remark?: string}[]} entries
 * @param {number} total what the shares are of
 */
export function barsCard(title, note, entries, total) {
    const top = entries
        .filter(({ ns }) => ns > 0)
        .sort((a, b) => b.ns - a.ns)
        .slice(0, MOST_BARS);
    const items = top.map(({ name, ns, colour, remark }) =>
        html(
            "li",
            {},
            html(
                "span",
                { class: "name", title: `${whole(name)} ${remark ?? ""}`.trim() },
                brief(name),
                remark && muted(` ${remark}`),
            ),
            html("span", {}, time(ns)),
            muted(total > 0 && percent(ns / total)),
            html(
                "div",
                { class: "track" },
                html("div", { style: `width: ${(100 * ns) / top[0].ns}%; background: var(--${colour})` }),
            ),
        ),
    );
    return top.length > 0 && card(title, note, html("ol", { class: "bars" }, ...items));
}
