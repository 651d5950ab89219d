"""The table, the explanation and the files that a study writes."""

import csv
import io
import json
from xml.etree import ElementTree

from harness import LATENCY, PLUGIN, RATE, STAR, CommandTest, scenario

TRANSFER = 8000 / RATE


class Explanations(CommandTest):
    def test_each_part_has_its_closed_form(self):
        # In the last of three steps, four ranks share the one uplink of their leaf.
        platform = {**STAR, "topology": "fat_tree", "down": [4, 2], "up": [1, 1], "reduce_rate": "2GB/s"}
        (row,) = self.rows(scenario(platform=platform, ranks=8, arrivals=["7us"] * 8), "--explain")
        explanation = row["explanation"]
        expected = {"latency_s": 4 * LATENCY, "transfer_s": 3 * TRANSFER, "contention_s": 3 * TRANSFER,
                    "host_s": 1.5 * TRANSFER, "waiting_s": 7e-6}
        for part, time in expected.items():
            self.assert_close(explanation["split"][part], time)
        busiest = explanation["busiest_links"][0]
        self.assertRegex(busiest["link"], r"switch.*>switch")
        self.assertEqual(busiest["bytes"], 32000)
        self.assert_close(busiest["utilisation"], 4 * TRANSFER / row["time_s"])
        self.assert_close(explanation["lower_bound_s"], LATENCY + 2 * 7 / 8 * TRANSFER)

    def test_the_path_leads_back_to_a_late_receiver(self):
        late = scenario(collective="bcast", algorithm="binomial", ranks=2, arrivals=[0, "5us"])
        rendezvous, eager = self.rows({**late, "platform": {**STAR, "eager_limit": [0, "1MiB"]}}, "--explain")
        self.assert_close(rendezvous["explanation"]["split"]["waiting_s"], 5e-6)
        self.assertEqual(eager["explanation"]["split"]["waiting_s"], 0)

    def test_for_every_algorithm_the_parts_add_up_and_the_bound_holds(self):
        fast = {"bandwidth": "1GB/s", "latency": "1us"}
        study = scenario(collective="all", algorithm="all", size=[8, "48KiB"], ranks=12, variants={
            "torus": {"platform": {**fast, "topology": "torus", "dimensions": [4, 3]}, "root": 5},
            "busy": {"platform": self.write("site.json", {"preset": "hdr", "down": [2, 4], "up": [1, 1]}),
                     "ranks_per_node": 2, "placement": "cyclic", "noise": {"jitter": "1us"},
                     "arrivals": {"distribution": "exponential", "mean": "3us"}, "counts": "uneven"},
            "inter": {"groups": [5, 3], "model": "loggp"}})
        rows = [row for row in self.rows(study, "--explain", "--no-verify") if row["time_s"]]
        self.assertGreater(len(rows), 500)
        for row in rows:
            with self.subTest(row["point"]):
                parts = row["explanation"]["split"].values()
                self.assert_close(sum(parts), row["time_s"])
                self.assertGreaterEqual(min(parts), 0)
                self.assertLessEqual(row["explanation"]["lower_bound_s"], row["time_s"] * (1 + 1e-9))

    def test_watching_a_call_does_not_change_its_time(self):
        study = scenario(platform="edr", ranks=7, algorithm="all", noise={"jitter": "1us"})
        self.assertEqual(self.times(study, "--no-verify", "--explain", "--timeline", "trace.json"),
                         self.times(study, "--no-verify"))


class Files(CommandTest):
    def test_the_text_names_the_winners_and_sets_variants_against_the_first(self):
        text = self.run_study(scenario(
            ranks=8, algorithm=["recursive_doubling", "ring"], size=["64B", "128B", "8MB"], variants={
                "slow": {}, "fast": {"platform": {"bandwidth": "2GB/s", "latency": "500ns"}}})).stdout
        self.assertRegex(text, r"slow +8 MB +ring +14.03 ms +best")
        self.assertIn("Fastest (slow): recursive_doubling from 64 B to 128 B; ring at 8 MB.", text)
        self.assertIn("Time of fast against slow, each with its fastest algorithm: 0.50x.", text)

    def test_csv_has_a_column_for_each_swept_key_and_exact_times(self):
        study = scenario(platform={**STAR, "latency": ["1us", "3us"]})
        lines = list(csv.DictReader(io.StringIO(self.run_study(study, "--csv", "-").stdout)))
        self.assertEqual([line["platform.latency"] for line in lines], ["1us", "3us"])
        self.assertEqual([float(line["time_s"]) for line in lines], self.times(study))

    def test_csv_has_each_time_over_that_of_the_first_variant(self):
        study = scenario(size="8B", variants={"a": {}, "b": {"platform": {"latency": "3us"}}})
        first, second = csv.DictReader(io.StringIO(self.run_study(study, "--csv", "-").stdout))
        self.assertEqual(first["vs_first_variant"], "1")
        self.assert_close(float(second["vs_first_variant"]), float(second["time_s"]) / float(first["time_s"]))

    def test_a_ratio_to_no_time_is_not_infinite(self):
        text = self.run_study(scenario(variants={"alone": {"ranks": 1}, "many": {}})).stdout
        self.assertIn("n/a", text)
        self.assertNotIn("inf", text)

    def test_junit_skips_what_was_not_checked(self):
        study = scenario(collective="bcast", algorithm=["binomial", "forgetful"])
        for words, status, outcomes in (([], 1, [[], ["failure"]]), (["--no-verify"], 0, [["skipped"]] * 2)):
            xml = self.run_study(study, "--plugin", PLUGIN, "--junit", "-", *words, status=status).stdout
            cases = ElementTree.fromstring(xml).iter("testcase")
            self.assertEqual([[child.tag for child in case] for case in cases], outcomes)

    def test_names_stay_text(self):
        names = ['=HYPERLINK("x","y")', " +1", "@a", "<b>&amp;</b>", 'a,"b"\nc', "\x1b[2J\x00"]
        done = self.run_study(scenario(name="]]><x>", variants={name: {} for name in names}),
                              "--csv", "out.csv", "--junit", "out.xml", "--json", "out.json")
        self.assertNotIn("\x1b", done.stdout)
        self.assertEqual([row["variant"] for row in json.loads(self.read("out.json"))["results"]], names)
        cells = [line["variant"] for line in csv.DictReader(io.StringIO(self.read("out.csv")))]
        self.assertEqual(cells[:5], ["'" + name for name in names[:3]] + names[3:5])
        suite = ElementTree.fromstring(self.read("out.xml"))[0]
        self.assertEqual(suite.get("name"), "]]><x>")
        for case, name in zip(suite, names[:5]):
            self.assertTrue(case.get("name").startswith(name))

    def test_a_failing_point_has_its_events_up_to_the_failure(self):
        broken = {**STAR, "hosts": 4, "slow_hosts": [{"host": 3, "speed": 0}]}
        for study in (scenario(collective="scan", algorithm="linear", platform=broken),
                      scenario(collective="bcast", algorithm="forgetful")):
            done = self.run_study(study, "--plugin", PLUGIN, "--timeline", "-", status=1)
            events = json.loads(done.stdout)["traceEvents"]
            self.assertIn("(failed)", events[0]["args"]["name"])
            self.assertTrue(any("flow_in" in event for event in events))

    def test_a_timeline_has_a_track_for_each_rank_and_an_arrow_for_each_message(self):
        (row,) = self.rows(scenario(platform="hdr", ranks=5), "--timeline", "trace.json")
        events = json.loads(self.read("trace.json"))["traceEvents"]
        self.assertEqual([event["args"]["name"] for event in events if event["name"] == "thread_name"],
                         [f"rank {rank} on host{rank}" for rank in range(5)])
        starts = {event["bind_id"]: event for event in events if event.get("flow_out")}
        ends = {event["bind_id"]: event for event in events if event.get("flow_in")}
        self.assertEqual((len(starts), starts.keys()), (row["messages"], ends.keys()))
        self.assertTrue(all(starts[key]["ts"] < ends[key]["ts"] for key in starts))

        reached = {}
        for span in (event for event in events if event.get("dur")):
            self.assertAlmostEqual(span["ts"], reached.get(span["tid"], 0), delta=1e-6)
            reached[span["tid"]] = span["ts"] + span["dur"]
        self.assertAlmostEqual(max(reached.values()), row["time_s"] * 1e6, delta=1e-3)
