// From the timeline's flat arrays to objects.
import { LAYERS, MARK_KINDS, PATH } from "./activities.js";
import { BinnedTrack, ExactTrack } from "./tracks.js";
import { ranks, time } from "./words.js";

/** @param {RowData} row */
function ownerOf({ firstRank, lastRank, pid }) {
    if (firstRank !== undefined) return ranks(firstRank, lastRank ?? firstRank);
    return pid === undefined ? "helpers" : `pid ${pid}`;
}

/** @param {number[]} numbers @returns {Mark[]} in time order */
function readMarks(numbers) {
    const marks = [];
    for (let i = 0; i < numbers.length; i += 5) {
        const { name, layer } = MARK_KINDS[numbers[i]];
        const begin = numbers[i + 3];
        marks.push({
            name,
            layer,
            row: numbers[i + 1],
            causeRow: numbers[i + 2] - 1,
            begin,
            end: begin + numbers[i + 4],
        });
    }
    return marks.sort((a, b) => a.begin - b.begin);
}

/** @param {number[]} numbers @returns {Arrow[]} */
function readArrows(numbers) {
    const arrows = [];
    for (let i = 0, begin = 0; i < numbers.length; i += 5) {
        begin += numbers[i + 2];
        arrows.push({
            from: numbers[i],
            to: numbers[i + 1],
            begin,
            end: begin + numbers[i + 3],
            bytes: numbers[i + 4],
        });
    }
    return arrows;
}

/** @param {TimelineData} data @returns {TimelineModel} */
export function modelOf({ binLength, isGrouped, rows, messages, ...data }) {
    const labels = new Map(
        data.labels.map(([id, activity, name]) => [
            id,
            { activity, name: name ?? LAYERS[activity].name, isDimmed: false },
        ]),
    );
    const marks = readMarks(data.marks ?? []);
    const byRow = rows.map(() => /** @type {Mark[]} */ ([]));
    for (const mark of marks) byRow[mark.row].push(mark);

    const describeMark = (/** @type {Mark} */ mark) => {
        const cause = rows[mark.causeRow];
        const whom = cause ? ` for ${ownerOf(cause)}, ${cause.name}` : "";
        return mark.layer === PATH ? mark.name : `${mark.name}: ${time(mark.end - mark.begin)}${whom}`;
    };
    const lanes = rows.map((row, index) => {
        const track = row.shares
            ? new BinnedTrack(
                  row.shares,
                  binLength,
                  (row.labels ?? []).map((id) => labels.get(id)),
              )
            : new ExactTrack(row, labels, byRow[index], describeMark);
        return { ...row, owner: ownerOf(row), track, isQuiet: row.kind === "thread" && track.layers.length === 0 };
    });
    const path = marks.filter((mark) => mark.layer === PATH);
    return { binLength, isGrouped, lanes, labels, path, arrows: readArrows(data.arrows), messages };
}
