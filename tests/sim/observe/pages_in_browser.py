"""Opens the pages of a run and of a sweep in headless Chromium, and uses them.

Usage: pages_test.py TILESIM [unittest's arguments]

Without a browser it exits with CTest's status for a skipped test, or fails if
TILESIM_NEED_BROWSER is set.
"""

import csv
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SKIPPED = 77
DRIVER = shutil.which("chromedriver")
if not (DRIVER and shutil.which("chromium") and importlib.util.find_spec("selenium")):
    print("The pages are not tested: that needs Debian's chromium, chromium-driver and")
    print("python3-selenium. Ubuntu has Chromium only as a snap.")
    sys.exit(1 if os.environ.get("TILESIM_NEED_BROWSER") else SKIPPED)

from selenium import webdriver  # noqa: E402
from selenium.webdriver import ActionChains, Keys  # noqa: E402
from selenium.webdriver.chrome.service import Service  # noqa: E402
from selenium.webdriver.common.by import By  # noqa: E402
from selenium.webdriver.support.ui import Select, WebDriverWait  # noqa: E402

TILESIM = Path(sys.argv.pop(1)).resolve()
EXAMPLES = Path(__file__).resolve().parents[3] / "examples"
MODEL = EXAMPLES / "shapes" / "model.tflite"
MARKUP = "</script><img src=x onerror=alert(1)>"


def setUpModule():
    global browser
    options = webdriver.ChromeOptions()
    # The sandbox refuses to run as root, as CI does. No host name resolves, so only files load.
    for flag in ("headless", "no-sandbox", "disable-gpu", "disable-dev-shm-usage"):
        options.add_argument(f"--{flag}")
    options.add_argument("--disable-background-networking")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.add_argument("--window-size=1440,1400")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    browser = webdriver.Chrome(service=Service(DRIVER), options=options)
    unittest.addModuleCleanup(browser.quit)


def find(selector):
    return browser.find_element(By.CSS_SELECTOR, selector)


def until(condition):
    WebDriverWait(browser, 30, 0.05).until(lambda _: condition())


def column(table, title):
    return browser.execute_script(
        """const [table, title] = arguments;
           const index = [...table.rows[0].cells].findIndex((cell) => cell.textContent === title);
           return [...table.tBodies[0].rows].map((row) => row.cells[index].textContent);""",
        find(f"{table} table"),
        title,
    )


def numbers(texts):
    return [int(text.replace(",", "")) for text in texts if text]


def sort_by(table, title):
    find(table).find_element(By.XPATH, f".//th/button[text()='{title}']").click()


def pointer_at(canvas, x, y):
    """The offsets are from the top left corner."""
    size = canvas.size
    return ActionChains(browser).move_to_element_with_offset(
        canvas, round(x - size["width"] / 2), round(y - size["height"] / 2)
    )


def marks(canvas, label):
    """Where Chart.js has drawn the points of a series."""
    return browser.execute_script(
        """const chart = Chart.getChart(arguments[0]);
           const index = chart.data.datasets.findIndex((set) => set.label === arguments[1]);
           return index < 0 ? [] : chart.getDatasetMeta(index).data.map(({x, y}) => [x, y]);""",
        canvas,
        label,
    )


def picture(canvas):
    return browser.execute_script("return arguments[0].toDataURL()", canvas)


class PageTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.work = Path(folder.name)

    def tearDown(self):
        self.assertEqual(browser.get_log("browser"), [])
        self.assertEqual(browser.find_elements(By.TAG_NAME, "img"), [])
        self.assertNotRegex(find("body").text, "undefined|NaN|null")

    def open(self, *arguments):
        command = [TILESIM, *arguments, "-q", "--html", "page.html"]
        subprocess.run(command, cwd=self.work, check=True, stdout=subprocess.DEVNULL)
        browser.get((self.work / "page.html").as_uri())

    def kernel(self, text, name="kernel.s"):
        (self.work / name).write_text(text)
        return name


class RunPage(PageTest):
    def open_run(self, *arguments):
        self.open("run", *arguments, "--json", "report.json")
        return json.loads((self.work / "report.json").read_text())

    def view(self):
        return numbers(find("#view").text.split()[1::2])

    def test_it_shows_the_reports_figures_and_sorts_them(self):
        report = self.open_run(MODEL)
        self.assertIn(f"{report['cycles']:,}", find("#figures").text)
        self.assertIn(f"{report['utilisation']:.1%}", find("#figures").text)
        rows = report["operators"]
        cycles = [row["cycles"] for row in rows]
        self.assertEqual(numbers(column("#operators", "Cycles")), cycles)
        self.assertEqual(
            numbers(column("#operators", "Bound")), [row["lower_bound"]["cycles"] for row in rows]
        )
        self.assertEqual(column("#operators", "Limit"), [row["limited_by"] for row in rows])
        sort_by("#operators", "Cycles")
        self.assertEqual(numbers(column("#operators", "Cycles")), sorted(cycles, reverse=True))
        sort_by("#operators", "Cycles")
        self.assertEqual(numbers(column("#operators", "Cycles")), sorted(cycles))

    def test_it_shows_only_the_studies_that_were_asked_for(self):
        self.open_run(MODEL)
        self.assertNotRegex(find("body").text, "What would help|Error by operator|Changed|Top-1")

        batch = ["-i", MODEL.with_name("pictures.npy"), "--labels", MODEL.with_name("labels.txt")]
        narrow = ["--set", "numerics.accumulator_bits=17"]
        report = self.open_run(MODEL, *batch, *narrow, "--what-if", "--accuracy")
        quality, figures = report["quality"], find("#figures").text
        self.assertIn(f"{quality['top1_percent']:.2f}%\ntop-5 100.00%", figures)
        self.assertIn(f"\n{quality['changed_outputs']}\nof the outputs, SNR", figures)
        self.assertEqual(
            numbers(column("#resources", "Cycles saved")),
            [row["cycles_saved"] for row in report["what_if"]],
        )
        self.assertEqual(
            column("#errors", "Max error"),
            [f"{row['accuracy']['max_error_steps']:.3f}" for row in report["operators"]],
        )

    def test_a_kernel_shows_its_source_with_the_cycles(self):
        kernel = EXAMPLES / "kernels" / "softmax.s"
        report = self.open_run(kernel)
        shown = [line.strip() for line in column("#source-lines", "Source")]
        self.assertEqual(shown, [line.strip() for line in kernel.read_text().splitlines()])
        cycles = [cell for cell in column("#source-lines", "Cycles") if cell[:1].isdigit()]
        self.assertEqual(sum(numbers(cycles)), report["cycles"])
        self.assertIn("wait_store", column("#source-lines", "Waits for"))
        self.open_run(MODEL)
        self.assertFalse(find("#source").is_displayed())

    def test_each_core_has_its_tracks_and_the_dram_its_figures(self):
        self.open_run(EXAMPLES / "kernels" / "cores.s", "--set", "memory.device=ddr4-3200")
        titles = browser.execute_script("return timeline.tracks.map((track) => track.title)")
        self.assertLessEqual({"0 · DMA in", "1 · DMA out", "1 · Scratchpad"}, set(titles))
        self.assertIn("row hits", find("#figures").text)

    def test_a_part_and_a_sequence_say_that_they_are_not_the_whole(self):
        self.open_run(MODEL, "--to", "shapes/stem/Relu")
        self.assertIn("only the part from the inputs to shapes/stem/Relu", find("#machine").text)
        sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 2}
        sizes |= {"model_type": "llama", "num_hidden_layers": 1, "vocab_size": 64}
        self.open_run(
            self.kernel(json.dumps(sizes), "config.json"), "--dim=tokens=4", "--generate=3"
        )
        self.assertIn("only the first of 3 steps", find("#machine").text)

    def test_every_unit_has_a_track_and_each_that_computes_has_a_mark(self):
        units = self.open_run(MODEL)["units"]
        self.assertCountEqual(browser.execute_script("return UNITS.map((unit) => unit.key)"), units)
        computing = {name for name, unit in units.items() if "overhead_cycles" in unit}
        self.assertLess(computing, set(browser.execute_script("return Object.keys(LIMITS)")))

    def test_a_click_on_an_operator_lists_its_instructions(self):
        depthwise = self.open_run(MODEL)["operators"][2]
        self.assertFalse(find("#detail").is_displayed())
        find("#operators tbody tr:nth-child(3)").click()
        self.assertEqual(find("#detail-title").text, "2 DEPTHWISE_CONV_2D: depthwise/Relu6")
        self.assertIn("mdepthwise", " ".join(column("#instructions", "Instruction")))
        self.assertEqual(sum(numbers(column("#instructions", "Times"))), depthwise["instructions"])
        find("#detail-zoom").click()
        begin, end = self.view()
        self.assertAlmostEqual(end - begin, 1.1 * depthwise["span_cycles"], delta=150)
        find("#detail-close").click()
        self.assertFalse(find("#detail").is_displayed())

    def test_an_ethos_u_has_its_own_units_and_operations_and_the_cpu_apart(self):
        report = self.open_run(EXAMPLES.parent / "tests/fixtures/ethosu/mixed_u55.tflite")
        self.assertIn("ethos-u55-256 · 256 MACs a cycle", find("#machine").text)
        tracks = browser.execute_script("return timeline.tracks.slice(1).map((one) => one.key)")
        self.assertCountEqual(tracks, report["units"])
        self.assertEqual(
            column("#cpu-operators", "Operator"), [row["op"] for row in report["cpu_operators"]]
        )
        find("#operators tbody tr:first-child").click()
        first = report["operators"][0]["op"].lower()
        self.assertRegex(column("#instructions", "Instruction")[0], f"^{first} ")

    def test_the_timeline_zooms_and_pans(self):
        cycles = self.open_run(MODEL)["cycles"]
        timeline = find("#timeline")
        whole_run = picture(timeline)
        self.assertEqual(self.view(), [0, cycles])
        find("#zoom-in").click()
        begin, end = self.view()
        self.assertAlmostEqual(end - begin, cycles / 2, delta=1)
        self.assertNotEqual(picture(timeline), whole_run)
        pointer_at(timeline, 800, 100).click_and_hold().move_by_offset(-100, 0).release().perform()
        self.assertGreater(self.view()[0], begin)
        wheel = ActionChains(browser).key_down(Keys.CONTROL)
        origin = webdriver.common.actions.wheel_input.ScrollOrigin.from_element(timeline)
        wheel.scroll_from_origin(origin, 0, -100).key_up(Keys.CONTROL).perform()
        until(lambda: self.view()[1] - self.view()[0] < cycles / 3)
        find("#zoom-all").click()
        self.assertEqual(picture(timeline), whole_run)

    def test_a_slice_and_a_mark_lead_to_their_operator(self):
        self.open_run(MODEL)
        # A fifth of the way along the matrix unit's track, the first convolution is at work.
        pointer_at(find("#timeline"), 400, 132).perform()
        self.assertIn("mconv", find("#tip").text)
        ActionChains(browser).click().perform()
        self.assertIn("stem", find("#detail-title").text)
        self.assertIn("mconv", find("#instructions .chosen").text)
        find("#detail-close").click()
        roofline = find("#roofline")
        pointer_at(roofline, *marks(roofline, "limit: matrix")[1]).click().perform()
        until(lambda: "DEPTHWISE" in find("#detail-title").text)

    def test_the_theme_changes_the_canvases_too(self):
        self.open_run(MODEL, "-c", "nvdla-small")
        before = [picture(find(name)) for name in ("#timeline", "#roofline")]
        background = find("body").value_of_css_property("background-color")
        find("#theme").click()
        self.assertNotEqual(find("body").value_of_css_property("background-color"), background)
        self.assertNotIn(picture(find("#timeline")), before)
        self.assertNotIn(picture(find("#roofline")), before)

    def test_a_long_run_says_what_is_left_out(self):
        text = "li r1, 700000\nnext:\nvfill dst=0, shape=[32], value=1\nnop\nloop r1, next\nhalt\n"
        self.open_run(self.kernel(text))
        self.assertIn("2,100,002 instructions", find("#timeline-note").text)
        pointer_at(find("#timeline"), 1000, 162).perform()
        self.assertIn("% busy", find("#tip").text)
        find("#operators tbody tr").click()
        self.assertIn("700,000", column("#instructions", "Times"))

    def test_names_are_only_text(self):
        self.open_run(self.kernel(f'.operator "{MARKUP}", op="{MARKUP}"\nhalt\n', "<img src=x>.s"))
        self.assertEqual(find("h1").text, "<img src=x>.s")
        pointer_at(find("#timeline"), 600, 30).click().perform()
        self.assertIn(MARKUP, find("#tip").text)
        self.assertEqual(find("#detail-title").text, f"0 {MARKUP}: {MARKUP}")


class SweepPage(PageTest):
    def open_sweep(self, *arguments):
        self.open("sweep", *arguments, "--csv", "rows.csv")
        with (self.work / "rows.csv").open() as file:
            return list(csv.DictReader(file))

    def test_it_shows_every_row_and_sorts_them(self):
        sizes = "scratchpad.size=1MiB,8KiB,64KiB"
        rows = self.open_sweep(MODEL, "--vary", "matrix.rows=4,16,32", "--vary", sizes)
        cycles = [int(row["cycles"]) for row in rows]
        self.assertEqual(numbers(column("#points", "Cycles")), cycles)
        sort_by("#points", "Cycles")
        self.assertEqual(numbers(column("#points", "Cycles")), sorted(cycles))
        sort_by("#points", "scratchpad.size")
        self.assertEqual(column("#points", "scratchpad.size")[::3], ["8KiB", "64KiB", "1MiB"])

    def test_the_plots_follow_the_rows(self):
        rows = self.open_sweep(
            MODEL, "--vary", "memory.latency=30,31,32", "--vary", "matrix.rows=4,16,32"
        )
        points = {(float(row["area_mm2"]), int(row["cycles"])) for row in rows}
        front = {
            p for p in points if not any(q != p and q[0] <= p[0] and q[1] <= p[1] for q in points)
        }
        pareto = find("#pareto")
        pointer_at(pareto, *marks(pareto, "Pareto front")[0]).click().perform()
        until(lambda: browser.find_elements(By.CSS_SELECTOR, "#points .chosen"))
        find("#front-only").click()
        self.assertEqual(set(numbers(column("#points", "Cycles"))), {p[1] for p in front})

        Select(find("#y")).select_by_value("cycles")
        find("#log").click()
        self.assertEqual(find("#effects h3").text, "matrix.rows")
        medians = browser.execute_script(
            "return Chart.getChart(arguments[0]).data.datasets[0].data", find("#effects canvas")
        )
        groups = [[int(row["cycles"]) for row in rows[first::3]] for first in range(3)]
        self.assertEqual(medians, [sorted(group)[1] for group in groups])

    def test_each_model_has_its_rows_with_the_reasons_for_failures(self):
        kernel = self.kernel("vfill dst=8192, shape=[64], value=1\nhalt\n", "<img src=x>.s")
        rows = self.open_sweep(MODEL, kernel, "--vary", "scratchpad.size=4KiB,64KiB")
        Select(find("#model")).select_by_index(1)
        self.assertEqual(column("#points", "Remark")[0], rows[1]["status"])
        self.assertEqual(numbers(column("#points", "Cycles")), [int(rows[3]["cycles"])])
        self.assertIn("1 cannot run", find("#figures").text)

    def test_a_sweep_of_numerics_plots_quality(self):
        rows = self.open_sweep(MODEL, "--vary", "numerics.accumulator_bits=12,16,32")
        changed = [int(row["changed_outputs"]) for row in rows]
        self.assertEqual(numbers(column("#points", "Changed outputs")), changed)
        self.assertEqual(column("#points", "SNR (dB)")[-1], "∞")
        self.assertEqual(find("#x").get_attribute("value"), "numerics.accumulator_bits")
        Select(find("#y")).select_by_value("snr_db")
        self.assertIn("Left out", find("#pareto-note").text)


if __name__ == "__main__":
    unittest.main()
