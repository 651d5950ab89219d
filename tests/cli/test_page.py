"""The HTML report in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess

from harness import PLUGIN, STAR, CommandTest, scenario

# Added to the page: tries every choice and every fold, and writes down what it saw.
PROBE = """<script>
const parseSvg = figure => new DOMParser().parseFromString(decodeURIComponent(exportSvg(figure).split(',')[1]), 'image/svg+xml');
const first = {styles: charts.map(({data}) => data.datasets.map(set => `${set.borderColor} ${set.borderDash}`)),
               images: [...document.querySelectorAll('figure')].map(parseSvg).map(image => (
                 {errors: image.querySelectorAll('parsererror').length, curves: image.querySelectorAll('polyline').length,
                  texts: [...image.querySelectorAll('text')].map(text => text.textContent)})),
               curves: charts[0].data.datasets.map(set => [set.label, set.data.map(each => each.y)]),
               map: [...document.querySelectorAll('#map td')].map(cell => cell.textContent),
               text: document.querySelector('main').innerText};
const selects = () => document.querySelectorAll('select');
for (let i = 0; i < selects().length; ++i) {
  for (const {value} of [...selects()[i].options].reverse()) {
    Object.assign(selects()[i], {value}).dispatchEvent(new Event('change'));
  }
}
document.querySelectorAll('details').forEach(fold => fold.dispatchEvent(new Event('toggle')));
const seen = {...first, rows: document.querySelectorAll('#rows tr').length - 1,
              requests: performance.getEntriesByType('resource').map(entry => entry.name),
              injected: document.querySelectorAll('img, b').length};
document.body.replaceChildren(element('output', {}, JSON.stringify(seen)));
</script>"""


class Page(CommandTest):
    def open(self, study, *words, status=0):
        rows = self.rows(study, "--html", "page.html", *words, status=status)
        self.write("page.html", self.read("page.html").replace("</body>", PROBE + "</body>"))
        browser = shutil.which("chromium") or shutil.which("google-chrome")
        self.assertTrue(browser, "this test needs chromium")
        done = subprocess.run(
            [browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             *(["--no-sandbox"] if os.geteuid() == 0 else []), "--enable-logging=stderr",
             f"--user-data-dir={self.directory / 'browser'}", "--dump-dom", (self.directory / "page.html").as_uri()],
            text=True, capture_output=True, check=True)
        # The page's security policy turns any attempt at a request into a console error.
        self.assertEqual([line for line in done.stderr.splitlines() if "CONSOLE" in line], [])
        seen = json.loads(html.unescape(re.search("<output>(.*)</output>", done.stdout)[1]))
        self.assertEqual((seen["requests"], seen["injected"], seen["rows"]), ([], 0, len(rows)))
        self.assertEqual({image["errors"] for image in seen["images"]}, {0})
        return rows, seen

    def test_a_sweep_is_drawn_with_its_own_times_and_winners(self):
        rows, seen = self.open(scenario(
            platform={**STAR, "latency": ["1us", "2us"]}, ranks=[4, 8], size=["64B", "8MB"],
            algorithm=["recursive_doubling", "ring"], variants={"a": {}, "b": {"repeats": 2}}))
        ring = [row["time_s"] for row in rows[:8] if row["ranks"] == 8 and row["algorithm"] == "ring"]
        self.assertEqual(dict(seen["curves"])["a, ring"], ring)
        self.assertEqual(seen["map"], ["recursive_doubling", "ring"] * 4)
        self.assertIn("recursive_doubling at 64 B; ring at 8 MB", seen["text"])
        self.assertRegex(seen["text"], r"b against a\s+no change")

    def test_each_collective_has_a_panel_of_distinct_curves_that_can_be_saved(self):
        _, seen = self.open(scenario(collective=["bcast", "allreduce", "alltoall"], algorithm="all", size=["64B", "1MiB"]))
        self.assertEqual(len(seen["styles"]), 3)
        for styles, image, collective in zip(seen["styles"], seen["images"], ("bcast", "allreduce", "alltoall")):
            self.assertEqual(len(set(styles)), len(styles))
            self.assertEqual(image["curves"], 2 * len(styles))  # Each is in the legend too.
            self.assertLessEqual({f"{collective}: Time by size", "64 B", "1 MiB"}, set(image["texts"]))

    def test_a_workload_shows_its_computation_and_its_costliest_call(self):
        steps = [{"compute": "2ms"}, {"collective": "allreduce", "size": "8kB"}]
        _, seen = self.open(scenario(collective=None, algorithm=None, size=None, workload={"steps": steps}))
        self.assertRegex(seen["text"], r"costliest call[^$]*\b2 ms\s+allreduce of 8 kB")

    def test_failures_show_and_names_stay_text(self):
        name = '</script><!--<script><img src=http://x.invalid/ onerror="alert(1)"><b>{0}'
        _, seen = self.open(scenario(name=name, collective="bcast", algorithm=["binomial", "forgetful"],
                                     variants={name: {}, "b": {}}), "--plugin", PLUGIN, status=1)
        self.assertTrue(seen["text"].startswith(name))
        self.assertIn("2 of the points failed", seen["text"])
