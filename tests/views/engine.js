// Runs Perfetto's trace processor, as built for its web interface, with its remote calls on standard input and their
// answers on standard output. The argument is the folder with engine_bundle.js and trace_processor.wasm.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInThisContext } from "node:vm";

const folder = process.argv[2];
const port = { postMessage: (bytes) => process.stdout.write(bytes) };

// What it expects of a browser's worker.
class XMLHttpRequest {
    open(_, url) {
        this.response = readFileSync(join(folder, url));
    }
    send() {}
}
Object.assign(globalThis, { self: globalThis, location: { href: "" }, importScripts() {}, XMLHttpRequest });
runInThisContext(readFileSync(join(folder, "engine_bundle.js"), "utf8"));

setImmediate(() => {
    globalThis.onmessage({ data: port });
    port.onmessage({ data: readFileSync(0) });
});
