// Opens a report in a new Chromium, and prints the milliseconds until its summary is on the screen, and then
// from a click on "Timeline" until that is: open_page.js CHROMIUM FILE
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.argv[2], args: ["--disable-gpu"] });
const page = await browser.newPage({ viewport: { width: 1400, height: 900 } });

async function millisecondsUntil(selector, act) {
    const start = performance.now();
    await act();
    await page.evaluate(`(async () => {
        while (!document.querySelector("${selector}")) await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
    })()`);
    return performance.now() - start;
}

const summary = await millisecondsUntil(".overview[width]", () => page.goto(pathToFileURL(process.argv[3]).href));
const timeline = await millisecondsUntil(".rows canvas[width]", () => page.click("nav a[href='#timeline']"));
console.log(summary, timeline);
await browser.close();
