// The data as the C files in the folder above write it. Times are nanoseconds.

/** A long name is its short form and then the whole of it. */
type Name = string | [string, string];
type Cell = number | null | Name;

interface Column {
    key: string;
    type: string;
    heading?: string;
}

interface TableData {
    /** Of the whole table, of which `rows` may be only the first. */
    count: number;
    columns: Column[];
    rows: Cell[][];
}

/** A table whose rows are objects. The types of their members depend on the table. */
interface Table {
    name: string;
    count: number;
    columns: Column[];
    rows: Row[];
}
type Row = Record<string, any>;

/** Per cent by layer and then by bin. Zeros at the end are left out. */
type Shares = number[][];

interface Band {
    processes: number;
    shares: Shares;
    totals: number[];
}

interface Curve {
    name: string;
    unit: string;
    description: string;
    isRate: boolean;
    series: number;
    least: (number | null)[];
    mean: (number | null)[];
    most: (number | null)[];
}

interface RunData {
    version: string;
    path: string;
    verdict: string[];
    clocks: string[];
    hang: string[];
    matrixStep: number;
    overview: { binLength: number; main: Band; gpu: Band };
    counters: { binLength: number; leftOut: number; curves: Curve[] };
    tables: Record<string, TableData>;
    digests: Record<string, TableData>;
}

interface RowData {
    kind: "main" | "thread" | "gpu";
    name: string;
    begin: number;
    end: number;
    host?: string;
    pid?: number;
    firstRank?: number;
    lastRank?: number;
    steps?: number[];
    shares?: Shares;
    labels?: number[];
}

interface TimelineData {
    /** 0 if the rows have every call. */
    binLength: number;
    isGrouped: boolean;
    rows: RowData[];
    labels: [number, number, Name?][];
    marks?: number[];
    messages: number;
    arrows: number[];
}

interface Run extends RunData {
    /** "Before" or "After" in a comparison, else empty. */
    role: string;
    facts: Row;
    /** Empty if the report has none of that name. */
    table(name: string): Table;
    loadTimeline(): Promise<TimelineData>;
}

interface Interval {
    begin: number;
    end: number;
}

interface Label {
    activity: number;
    name: Name;
    isDimmed: boolean;
}

/** What lies at one moment of a row: a call, the time between two, or a bin. */
interface Item extends Interval {
    lines: string[];
}

/** A row's activities over time. */
interface Track {
    layers: number[];
    addTo(columns: import("./columns.js").Columns): void;
    itemAt(time: number): Item | undefined;
    /** The moment of the item after that time, or with -1 of the one before. */
    step(time: number, direction: number): number | undefined;
    /** The stretches within the interval that are at least that long. */
    stretches(within: Interval, shortest: number): Iterable<Interval & { label: Label }>;
}

interface Lane extends RowData {
    owner: string;
    track: Track;
    /** A further thread without any traced call. */
    isQuiet: boolean;
}

interface Mark extends Interval {
    name: string;
    layer: number;
    row: number;
    causeRow: number;
}

interface Arrow extends Interval {
    from: number;
    to: number;
    bytes: number;
}

interface TimelineModel {
    binLength: number;
    isGrouped: boolean;
    lanes: Lane[];
    labels: Map<number, Label>;
    /** In time order; empty in a binned timeline. */
    path: Mark[];
    arrows: Arrow[];
    messages: number;
}

interface TimelineOptions {
    waits: boolean;
    path: boolean;
    messages: boolean;
    quiet: boolean;
    byKind: boolean;
}
