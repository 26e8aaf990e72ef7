"""Real Chromium, through Playwright's own names: `page.getByRole("link").first().click()`."""

import json
import subprocess
from pathlib import Path

import pytest

from harness import SOURCE, installed

# These only name something on the page; every other call goes to the browser.
LOCATING = {"locator", "getByRole", "getByText", "getByLabel", "filter", "first", "last", "nth"}


class Chain:
    def __init__(self, driver, steps=()):
        self._driver = driver
        self._steps = steps

    def __getattr__(self, name):
        return Chain(self._driver, (*self._steps, (name, None)))

    def __call__(self, *arguments, **options):
        name = self._steps[-1][0]
        steps = (*self._steps[:-1], (name, [*arguments, options] if options else arguments))
        if name in LOCATING:
            return Chain(self._driver, steps)
        print(json.dumps(steps), file=self._driver.stdin, flush=True)
        answer = json.loads(self._driver.stdout.readline())
        assert "error" not in answer, answer["error"]
        return answer.get("value")


class Page(Chain):
    def __init__(self):
        if not (SOURCE / "node_modules" / "playwright-core").exists():
            pytest.skip("playwright-core is not installed: run npm ci")
        command = [installed("node"), Path(__file__).with_name("driver.js"), installed("chromium")]
        super().__init__(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))

    def quit(self):
        self._driver.communicate()

    def load(self, path, **options):
        self.open(Path(path).as_uri(), options)
        self.locator("main section").first().waitFor()

    def settle(self):
        """A canvas is drawn within two frames of what changed it."""
        self.evaluate("(async () => { for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame); })()")

    def show(self, title):
        """Clicks on a view's name, and returns the view."""
        self.getByRole("link", name=title, exact=True).click()
        self.locator(f"nav [aria-current]:text-is('{title}')").waitFor()
        view = self.locator("main > div:visible")
        view.locator("section").first().waitFor()
        self.settle()
        return view
