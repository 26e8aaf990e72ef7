"""The browser report in real Chromium, used by mouse and keyboard."""

import re
import shlex
import signal

import pytest

import harness
from browser.chromium import Page
from browser.pages import GPU_ANSWERS, GPU_TRACE, trace_late, trace_named, write_page
from generated import generate
from harness import REEFTRACE, SANITIZED, Trace
from survival.jobs import program, running

pytestmark = pytest.mark.skipif(SANITIZED, reason="the sanitizers see nothing of a browser")

UNITS = {"ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9}
GUTTER, AXIS = 190, 22


@pytest.fixture(scope="module")
def chromium():
    page = Page()
    yield page
    page.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    assert chromium.troubles() == []


@pytest.fixture(scope="module")
def gpu_page(tmp_path_factory):
    return write_page(tmp_path_factory.mktemp("gpu") / "page.html", GPU_TRACE)


@pytest.fixture(scope="module")
def late(tmp_path_factory):
    """Its folder's name needs quoting."""
    trace = trace_late(tmp_path_factory.mktemp("late") / "it's $late")
    trace.page = write_page(trace.path.with_name("page.html"), trace)
    return trace


def times_in(text):
    return [float(value) * UNITS[unit] for value, unit in re.findall(r"([\d.]+) (ns|µs|ms|s)\b", text)]


def card(view, title):
    return view.getByRole("region", name=title, exact=True)


def column(table, index=0):
    return table.locator(f"tbody td:nth-child({index + 1})").allTextContents()


def show_every_view(page):
    return {title: page.show(title).innerText() for title in page.locator("nav a").allTextContents()}


class Timeline:
    def __init__(self, page, rows, panel=0):
        self.page = page
        self.rows = rows
        self.view = page.show("Timeline")
        self.card = self.view.locator("section").nth(panel)
        self.canvas = self.card.locator("canvas")

    def text(self, selector):
        self.page.settle()
        return self.card.locator(selector).innerText()

    def window(self):
        return [0, *times_in(self.text(".status").split(" in view")[0])][-2:]

    def point(self, row, ns):
        """On the canvas. Row 0.5 is the middle of the first."""
        box = self.canvas.boundingBox()
        begin, end = self.window()
        return {"x": GUTTER + (ns - begin) / (end - begin) * (box["width"] - GUTTER),
                "y": AXIS + row / self.rows * (box["height"] - AXIS)}

    def click(self, row, ns):
        self.canvas.click(position=self.point(row, ns))
        return self.text(".details")

    def drag(self, start, stop):
        first, last = self.point(*start), self.point(*stop)
        self.canvas.hover(position=first)
        self.page.mouse.down()
        self.canvas.hover(position=last)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.canvas.press(key)
        return self.text(".details")

    def colour(self, row, ns):
        """The name in the theme of the colour there, if it has one."""
        return self.page.evaluate("""(({x, y}) => {
            const canvas = document.querySelector(".rows canvas");
            const copy = new OffscreenCanvas(1, 1).getContext("2d");
            copy.drawImage(canvas, -Math.floor(x), -Math.floor(y));
            const pixel = copy.getImageData(0, 0, 1, 1).data.slice(0, 3);
            const hex = "#" + [...pixel].map((value) => value.toString(16).padStart(2, "0")).join("");
            return ["untraced", "marked", "mpi", "cuda-call", "wait", "path", "dimmed"].find(
                (name) => getComputedStyle(canvas).getPropertyValue("--" + name) === hex);
        })(%s)""" % self.point(row, ns))

    def export(self, folder):
        """Runs the command that the page offers, through a shell."""
        command = self.text(".command code").replace("reeftrace", shlex.quote(str(REEFTRACE)), 1)
        harness.run("sh", "-c", command, cwd=folder)
        return Trace(folder / "view")


def test_opens_on_the_verdict(page, gpu_page):
    page.load(gpu_page)
    assert page.title().startswith("jacobi-cuda 4096 200")
    view = page.locator("main")
    assert view.locator(".verdict p").allTextContents() == ["The trace is complete."]
    calls = sorted((row for row in GPU_TRACE["regions"] if row["on"] == "cpu"), key=lambda row: -row["exclusive_ns"])
    top = card(view, "Top calls and regions")
    assert top.locator(".name").allTextContents() == [row["name"] for row in calls[:6]]
    assert times_in(top.innerText()) == pytest.approx([row["exclusive_ns"] for row in calls[:6]], rel=0.005)
    kernels = card(view, "Top kernels").locator(".name").allTextContents()
    assert kernels == ["jacobi_stencil(...)", "jacobi_residual(...)"]
    view.locator(".overview").click()
    begin, end = Timeline(page, rows=8).window()
    assert end - begin == pytest.approx(GPU_TRACE["run"]["duration_ns"] / 10, rel=0.02)


def test_timeline_by_mouse(page, gpu_page):
    page.load(gpu_page)
    timeline = Timeline(page, rows=8)
    duration = GPU_TRACE["run"]["duration_ns"]
    assert timeline.window() == pytest.approx([0, duration], rel=0.005)
    assert "zoom in to see messages" in timeline.text(".status")
    assert re.match(r"cudaSetDevice\n.*\nrank 2, main thread", timeline.click(4.5, duration / 2), re.DOTALL)
    assert timeline.colour(0.5, duration / 2) == "cuda-call"

    # The moment under the pointer stays there.
    pivot = 0.8 * duration
    timeline.canvas.hover(position=timeline.point(0.5, pivot))
    page.mouse.wheel(0, -240 * 6)
    page.getByText("arrows").waitFor()
    begin, end = timeline.window()
    assert end - begin == pytest.approx(duration / 64, rel=0.02)
    assert (pivot - begin) / (end - begin) == pytest.approx(0.8, abs=0.07)
    timeline.drag((1.5, (begin + end) / 2), (1.5, begin + (end - begin) / 4))
    assert timeline.window()[0] - begin == pytest.approx((end - begin) / 4, rel=0.05)

    timeline.view.getByRole("button", name="Whole run").click()
    timeline.view.getByLabel("Highlight a name").fill("mpi_init")
    page.settle()
    assert (timeline.colour(0.2, 0.03 * duration), timeline.colour(0.2, duration / 2)) == ("mpi", "dimmed")
    page.keyboard.down("Shift")
    timeline.drag((2.3, duration / 4), (5.7, duration / 2))
    page.keyboard.up("Shift")
    assert timeline.window() == pytest.approx([duration / 4, duration / 2], rel=0.01)


def test_timeline_by_keyboard(page, late):
    page.load(late.page)
    page.keyboard.press("Tab")
    while page.evaluate("document.activeElement.textContent") != "Timeline":
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.locator(".rows canvas").waitFor()
    timeline = Timeline(page, rows=2)
    calls = [timeline.press("n") for _ in range(8)]
    [solve] = [call for call in calls if call.startswith("solve\n")]
    assert "In prepare" in solve and "rank 0, main thread" in solve
    assert times_in(solve)[0] == pytest.approx(late.rows("regions", "name")["solve"]["inclusive_ns"], rel=0.005)
    timeline.press(*"p" * (7 - calls.index(solve)), "Enter")
    begin, end = timeline.window()
    assert begin <= times_in(solve)[1] and times_in(solve)[2] <= end
    assert re.match(r"MPI_Recv\n.*\nrank 1, main thread", timeline.press("ArrowDown"), re.DOTALL)
    timeline.press("+", "+")
    closer = timeline.window()
    assert closer[1] - closer[0] == pytest.approx((end - begin) / 4, rel=0.03)
    timeline.press("ArrowRight")
    assert timeline.window()[0] > closer[0]
    timeline.press("0")
    assert timeline.window() == pytest.approx([0, late["run"]["duration_ns"]], rel=0.01)


def test_wait_and_critical_path_are_marked_and_explained(page, late):
    page.load(late.page)
    main = page.locator("main")
    assert re.search(r"(?m)^solve.*crunch.*rank 0", card(main, "Critical path").innerText())
    assert re.search(r"(?m)^MPI_Recv for solve.*rank 0", card(main, "Waits").innerText())
    assert late["advice"][0]["text"] in card(main, "What to change").innerText()
    assert f"Load balance\n{late['efficiency'][0]['load_balance']:.0%}" in main.locator(".figures").innerText()

    timeline = Timeline(page, rows=2)
    timeline.view.getByLabel("Highlight a name").fill("solve")
    _, begin, end = times_in(timeline.press("n"))
    timeline.view.getByLabel("Highlight a name").fill("")
    middle = (begin + end) / 2
    top, foot = 0.03, 0.87
    assert [timeline.colour(row, middle) for row in (top, foot, 1 + top, 1 + foot)] == ["path", "marked", None, "wait"]
    assert "On the critical path" in timeline.click(0.5, middle)
    [wait] = re.findall(r"Late sender: (.*) for rank 0, main thread", timeline.click(1.5, middle))
    assert times_in(wait) == pytest.approx([late.rows("regions", "name")["prepare"]["inclusive_ns"]], rel=0.2)
    for name in "Waits", "Critical path":
        timeline.view.getByLabel(name, exact=True).uncheck()
    assert [timeline.colour(row, middle) for row in (top, 1 + foot)] == [None, "mpi"]


def test_arrow_joins_send_and_receive(page, late):
    page.load(late.page)
    timeline = Timeline(page, rows=2)
    timeline.view.getByLabel("Highlight a name").fill("MPI_Send")
    send = timeline.press("n", "Enter")
    assert send.startswith("MPI_Send") and "1 arrow" in timeline.text(".status")
    timeline.press("0")
    # At this scale the arrow is nearly upright, so it is found by sweeping across it.
    start = timeline.point(0.55, times_in(send)[1])
    tips = set()
    for x in range(-3, 9):
        timeline.canvas.hover(position={**start, "x": start["x"] + x})
        tips.add(page.getByRole("tooltip").innerText().split(" in ")[0])
    assert "Message from rank 0 to rank 1\n5.00 kB" in tips


def test_offered_command_exports_the_view(page, late, tmp_path):
    page.load(late.page)
    timeline = Timeline(page, rows=2)
    timeline.view.getByLabel("Highlight a name").fill("solve")
    timeline.press("n", "Enter", "+", "+")
    begin, end = timeline.window()
    regions = timeline.export(tmp_path).rows("regions", "name")
    assert regions.keys() >= {"prepare", "solve", "MPI_Recv"} and "MPI_Init" not in regions
    assert regions["MPI_Recv"]["inclusive_ns"] == pytest.approx(end - begin, rel=0.03)
    timeline.card.getByLabel("Viewer").selectOption("for Perfetto")
    timeline.export(tmp_path)
    assert b"MPI_Recv" in (tmp_path / "view.pftrace").read_bytes()


def test_tables_sort_and_search(page, gpu_page):
    page.load(gpu_page)
    view = page.show("Kernels and regions")
    assert sum(map(int, column(card(view, "Kernels"), 1))) == int(GPU_ANSWERS["launches"])
    table = card(view, "Calls and regions")
    names = [row["name"] for row in GPU_TRACE["regions"] if row["paradigm"] == "mpi"]
    table.getByLabel("Search").fill("mpi_")
    assert column(table) == names
    calls = sorted(GPU_TRACE.calls()[name] for name in names)
    for expected in calls[::-1], calls:
        table.locator("th[title=calls] button").press("Enter")
        assert column(table, 2) == [f"{count:,}" for count in expected]
    table.getByLabel("Search").fill("waitall")
    waitall = GPU_TRACE.rows("regions", "name")["MPI_Waitall"]
    assert times_in(table.locator("tbody").innerText())[2:] == pytest.approx(
        [waitall[key] for key in ("least_ns", "mean_ns", "most_ns")], rel=0.005)
    assert table.locator(".spread").count() == 1


def test_data_flow_and_matrix(page, gpu_page, late):
    page.load(gpu_page)
    arrows = page.show("Data flow").locator(".arrow")
    widths = {arrows.nth(i).getAttribute("aria-label"): float(arrows.nth(i).locator("path").first().getAttribute(
        "stroke-width")) for i in range(arrows.count())}
    grid = 4 * 1026 * 4098 * 8
    assert widths["pinned to device: 39.3 MB"] / widths["host to device: 135 MB"] == pytest.approx(
        int(GPU_ANSWERS["message_bytes"]) / grid, rel=0.01)
    assert "host to network: 39.3 MB" in widths

    page.load(late.page)
    view = page.show("Data flow")
    view.getByLabel("host to file").focus()
    assert view.locator(".details").innerText().startswith("host to file: 3.00 MB")
    view = page.show("Messages")
    matrix = view.getByRole("application")
    matrix.click(position={"x": 450, "y": 100})
    assert view.locator(".details").innerText() == "From rank 0 to rank 1\n5.00 kB in 1 message"
    for key in "ArrowDown", "ArrowLeft":
        matrix.press(key)
    assert view.locator(".details").innerText() == "From rank 1 to rank 0\nNo messages"


def test_flame_graph_and_counters(page, late):
    page.load(late.page)
    view = page.show("Flame graph")
    samples = card(view, "CPU samples")
    crunch = samples.getByRole("button", name="crunch")
    whole = samples.locator(".flame").boundingBox()["width"]
    assert crunch.boundingBox()["width"] < 0.99 * whole
    crunch.click()
    assert crunch.boundingBox()["width"] == pytest.approx(whole, abs=1)
    assert times_in(samples.locator(".details").innerText())[0] == pytest.approx(0.3e9, rel=0.25)
    page.keyboard.press("Escape")
    assert crunch.boundingBox()["width"] < 0.99 * whole
    regions = card(view, "Calls, regions and kernels")
    regions.getByRole("button", name="solve").press("ArrowUp")
    assert regions.locator(".details").innerText().startswith("prepare\n")

    chart = page.show("Counters").getByLabel("Resident memory over time")
    readings = []
    for steps in 5, 40, 20, 20:
        chart.press("+".join(["ArrowRight"] * steps))
        readings += re.findall(r"most\s*([\d.]+) MB", chart.innerText())
    first, *later = map(float, readings)
    assert first < 70 and 80 < max(later) < 140


def test_dark_follows_the_system_and_the_button(page, gpu_page):
    def brightness():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
    page.load(gpu_page, colorScheme="dark")
    timeline = Timeline(page, rows=8)
    gap = 0.1 * GPU_TRACE["run"]["duration_ns"]
    assert brightness() < 40 and timeline.colour(0.5, gap) == "untraced"
    page.getByRole("button", name="Light").click()
    assert brightness() > 220 and timeline.colour(0.5, gap) == "untraced"


def test_killed_job(page, folder, tmp_path):
    with running(folder, 3, program("hangs"), "receive_cycle") as job:
        job.await_line("ready")
        job.await_hang(3)
        killed = job.signal_ranks(signal.SIGKILL)
    page.load(write_page(tmp_path / "page.html", killed))
    hang, verdict = page.locator(".verdict.trouble").allInnerTexts()
    assert hang.startswith("Deadlock: ranks 0-2 wait for each other") and "(tag 42 on MPI_COMM_WORLD)" in hang
    assert verdict.startswith("The trace is INCOMPLETE")
    assert "MPI_Recv" in show_every_view(page)["Waits and advice"]
    since = killed["stuck"][1]["since_ns"]
    assert Timeline(page, rows=3).click(1.5, since + 2e8).startswith("MPI_Recv")


@pytest.mark.parametrize("has_events", [True, False])
def test_empty_trace(page, folder, tmp_path, has_events):
    trace = harness.trace(folder, "true", options=["--sample-rate", "0"])
    for events in [] if has_events else folder.glob("processes/*/*.events"):
        events.write_bytes(b"")
    page.load(write_page(tmp_path / "page.html", trace))
    views = show_every_view(page)
    assert ("The trace is complete" in views["Summary"]) == has_events
    for title, words in {"Summary": "Nothing was recorded", "Data flow": "No data moved", "Messages": "No messages",
                         "Kernels and regions": "No calls"}.items():
        assert words in views[title]
    assert re.findall(r"NaN|undefined|Infinity|null", " ".join(views.values())) == []
    assert "rank 0, main thread" in Timeline(page, rows=1).press("n", "+", "ArrowDown", "Enter")


def test_names_stay_text(page, folder, tmp_path):
    shown = {
        b"</script><script>document.title='broken'</script>": None,
        b"<img src=x onerror=alert(1)>": None,
        b"<!-- &amp; \" ' \\ ${1} @SCRIPT@": None,
        b"__proto__": None,
        "größe 核".encode(): None,
        b"bad \xff\xfe \x1b[31m": r"bad \xff\xfe \x1b[31m",
        "turn \u202eround".encode(): r"turn \xe2\x80\xaeround",
    }
    names = [text or name.decode() for name, text in shown.items()]
    trace = trace_named(folder, shown, "</title><b>bold</b>")
    page.load(write_page(tmp_path / "page.html", trace))
    assert page.locator("h1").innerText() == "named names </title><b>bold</b>"
    assert set(names) <= set(column(card(page.show("Kernels and regions"), "Calls and regions")))
    timeline = Timeline(page, rows=1)
    assert [call for call in (timeline.press("n").split("\n")[0] for _ in range(12)) if call in names][:7] == names
    show_every_view(page)
    assert page.locator("body :is(img, b, script:not([type='text/plain']))").count() == 0


def test_large_trace_is_binned(page, folder, tmp_path):
    trace = generate(folder, ranks=2048, steps=2, offset="20us")
    page.load(write_page(tmp_path / "page.html", trace))
    assert "clocks were corrected" in page.locator(".verdict").innerText()
    assert "in groups of 8 ranks" in page.show("Messages").innerText()
    timeline = Timeline(page, rows=256)
    assert "in bins of" in timeline.text(".status")
    details = timeline.click(100.5, 3e6)
    assert re.search(r"MPI and NCCL 100%\n.*MPI_Init\nranks 800–807, main threads", details, re.DOTALL)
    page.keyboard.down("Shift")
    timeline.drag((100.5, 4e6), (115.5, 6e6))
    page.keyboard.up("Shift")
    assert " --ranks 800-927 --from " in timeline.text(".command code")
    assert len(timeline.export(tmp_path)["ranks"]) == 128


def test_two_runs(page, tmp_path):
    before = generate(tmp_path / "before", ranks=4, steps=20, gpu=True, compute="2ms")
    after = generate(tmp_path / "after", ranks=4, steps=20, gpu=True, compute="1ms")
    page.load(write_page(tmp_path / "page.html", before, after))
    outcome = page.locator(".figures > div").first().innerText()
    assert outcome.startswith("Faster\n−") and times_in(outcome) == [pytest.approx(20e6, rel=0.06)]
    change = card(page.locator("main"), "Kernels").first().locator("li").first().innerText()
    assert change.startswith("stencil") and times_in(change) == pytest.approx([40e6, 20e6, 20e6], rel=0.06)
    views = show_every_view(page)
    assert [title for title, text in views.items() if not ("Before" in text and "After" in text)] == []
    first, second = Timeline(page, rows=8), Timeline(page, rows=8, panel=1)
    first.press("+", "ArrowLeft")
    assert first.window() == second.window() and first.window()[0] > 0
    assert str(after.path) in second.text(".command code")


def test_file_cut_short_says_so(page, gpu_page, tmp_path):
    text = gpu_page.read_text()
    for kind in "run", "timeline":
        (tmp_path / "cut.html").write_text(text[:text.index(f'class="{kind}">') + 1000])
        page.open((tmp_path / "cut.html").as_uri(), {})
        assert "cut short" in page.getByRole("alert").innerText()
