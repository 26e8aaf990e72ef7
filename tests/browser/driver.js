// Lets the tests in Python use Playwright: driver.js CHROMIUM
//
// Each line of input is a chain of [name, arguments] steps from the page, and gets one line of JSON in answer.
// The step "open" makes a new page, and "troubles" lists what that page has fetched, logged or thrown.
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({ executablePath: process.argv[2], args: ["--disable-gpu"] });
let page;
let troubles;

async function open(url, options) {
    await page?.context().close();
    page = await browser.newPage({ viewport: { width: 1400, height: 900 }, ...options });
    page.setDefaultTimeout(60000);
    troubles = [];
    page.on("request", (request) => request.isNavigationRequest() || troubles.push(`fetched ${request.url()}`));
    page.on("console", (message) => troubles.push(`logged ${message.text()}`));
    page.on("pageerror", (error) => troubles.push(`threw ${error.stack}`));
    await page.goto(url);
}

async function follow(steps) {
    const [[name, values]] = steps;
    if (name === "open") return open(...values);
    if (name === "troubles") return troubles;
    const result = await steps.reduce((object, [key, given]) => (given ? object[key](...given) : object[key]), page);
    return Buffer.isBuffer(result) ? undefined : result;
}

for await (const line of createInterface({ input: process.stdin }))
    console.log(
        JSON.stringify(
            await follow(JSON.parse(line)).then(
                (value) => ({ value }),
                (error) => ({ error: error.message }),
            ),
        ),
    );
await browser.close();
