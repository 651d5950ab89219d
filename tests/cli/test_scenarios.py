"""What a scenario's keys mean."""

import json

from harness import LATENCY, RATE, STAR, CommandTest, scenario

MESSAGE = LATENCY + 8000 / RATE
TREE = {**STAR, "topology": "fat_tree", "down": [4, 4]}
CLUSTER = """<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="0-3" speed="1Gf"
    bw="1GBps" lat="1us"/></platform>"""


class Rows(CommandTest):
    def test_a_row_has_the_documented_fields_and_the_closed_form_time(self):
        document = json.loads(self.run_study(scenario(), "--json", "-").stdout)
        self.assertEqual(document["format"], 1)
        (row,) = document["results"]
        expected = {"point": {}, "collective": "allreduce", "algorithm": "recursive_doubling",
                    "variant": "", "ranks": 4, "size": 8000, "messages": 8, "declined": [],
                    "served_by": "recursive_doubling", "verdict": "passed",
                    "checks": "provenance and buffers"}
        self.assertEqual({key: row[key] for key in expected}, expected)
        self.assert_close(row["time_s"], 2 * MESSAGE)

    def test_bandwidths_follow_nccl_tests(self):
        factors = {"allreduce": (1, 1.5), "bcast": (1, 1), "reduce": (1, 1), "allgather": (4, 0.75),
                   "reduce_scatter_block": (4, 0.75), "alltoall": (4, 0.75)}
        for row in self.rows(scenario(collective=list(factors), algorithm="auto")):
            blocks, bus = factors[row["collective"]]
            self.assert_close(row["algorithm_bandwidth"], 8000 * blocks / row["time_s"])
            self.assert_close(row["bus_bandwidth"], bus * row["algorithm_bandwidth"])

    def test_every_collective_runs_on_both_kinds_of_communicator(self):
        rows = self.rows(scenario(collective="all", algorithm=None, size=48,
                                  variants={"intra": {}, "inter": {"groups": [3, 2]}}))
        self.assertEqual([row["communicator"] for row in rows], ["intra"] * 17 + ["inter"] * 15)
        self.assertEqual({row["verdict"] for row in rows}, {"passed"})
        self.assertNotIn("auto", [row["served_by"] for row in rows])

    def test_an_algorithm_outside_its_preconditions_is_not_applicable(self):
        for options in ([], ["--no-verify"]):
            (row,) = self.rows(scenario(collective="alltoall", algorithm="two_ranks", ranks=6), *options, status=1)
            self.assertEqual((row["verdict"], row["time_s"]), ("not_applicable", None))
            self.assertIn("two_ranks needs", row["reason"])

    def test_an_unchecked_point_says_why_and_still_has_its_time(self):
        for option, reason in (("--no-verify", "--no-verify"), ("--check-memory=1KiB", "1 KiB")):
            (row,) = self.rows(scenario(), option)
            self.assertEqual(row["verdict"], "unchecked")
            self.assertIn(reason, row["reason"])
            self.assert_close(row["time_s"], 2 * MESSAGE)


class Sweeps(CommandTest):
    def points(self, contents, *words):
        return [row["point"] for row in self.rows(contents, "--no-verify", *words)]

    def test_the_variant_varies_slowest_and_the_algorithm_fastest(self):
        points = self.points(scenario(algorithm=["ring", "auto"], size=["8B", "1 KiB"],
                                      variants={"z": {}, "a": {}}))
        self.assertEqual(points, [{"variant": variant, "size": size, "algorithm": algorithm}
                                  for variant in "za" for size in (8, 1024)
                                  for algorithm in ("ring", "auto")])

    def test_ranges_expand_and_a_value_given_twice_runs_once(self):
        sizes = ["8B..40B", "32B..1KiB x4", "1kB..3kB +1kB"]
        self.assertEqual([point["size"] for point in self.points(scenario(size=sizes))],
                         [8, 16, 32, 128, 512, 1000, 2000, 3000])
        self.assertEqual([point["ranks"] for point in self.points(scenario(ranks=["1..3", "2..9 x2"]))],
                         [1, 2, 3, 4, 8])

    def test_a_key_that_a_collective_lacks_does_not_multiply_its_points(self):
        points = self.points(scenario(collective=["barrier", "bcast"], algorithm=None, size=[1, 2],
                                      op=["sum", "max"]))
        self.assertEqual(points, [{"collective": "barrier"}, {"collective": "bcast", "size": 1},
                                  {"collective": "bcast", "size": 2}])

    def test_platform_keys_sweep_and_lists_sweep_as_lists_of_lists(self):
        platform = {**TREE, "up": [[1, 4], [1, 1]], "latency": ["1us", "0ns"]}
        rows = self.rows(scenario(platform=platform, ranks=8))
        self.assertEqual(rows[3]["point"], {"platform.up": [1, 1], "platform.latency": "0ns"})
        self.assert_close(rows[0]["time_s"], 8e-6 + 3 * 8e-6)
        self.assert_close(rows[3]["time_s"], (1 + 1 + 4) * 8e-6)

    def test_algorithm_parameters_sweep_and_reach_the_algorithm(self):
        rows = self.rows(scenario(collective="bcast", algorithm=[
            {"name": "knomial", "radix": [2, 4]}, "knomial(radix=3)"], size=1))
        self.assertEqual([row["parameters"]["radix"] for row in rows], [2, 4, 3])
        self.assertEqual(rows[0]["point"], {"algorithm": "knomial", "algorithm.radix": 2})
        self.assertGreater(rows[0]["time_s"], 1.9 * rows[1]["time_s"])

    def test_all_means_what_list_shows_but_auto(self):
        listed = json.loads(self.collsim("list", "scan", "--json", "-").stdout)["algorithms"]
        self.assertCountEqual(
            [point["algorithm"] for point in self.points(scenario(collective="scan", algorithm="all"))],
            [entry["name"] for entry in listed if entry["name"] != "auto"])

    def test_a_variant_is_a_merge_patch(self):
        times = self.times(scenario(platform={**STAR, "send_overhead": "1us"}, variants={
            "base": {}, "merged": {"platform": {"latency": "0s"}},
            "removed": {"platform": {"send_overhead": None}}, "replaced": {"ranks": 2}}))
        expected = [2 * (MESSAGE + 1e-6), 2 * 9e-6, 2 * MESSAGE, MESSAGE + 1e-6]
        for time, expected_time in zip(times, expected, strict=True):
            self.assert_close(time, expected_time)

    def test_only_keeps_the_points_named(self):
        points = self.points(scenario(size="8B..4KiB", ranks=[2, 4]),
                             "--only", "size=1KiB", "--only", "size=8", "--only", "ranks=4")
        self.assertEqual(points, [{"ranks": 4, "size": 8}, {"ranks": 4, "size": 1024}])


class Platforms(CommandTest):
    def test_files_are_found_beside_the_file_that_names_them(self):
        self.write("my site/base.json", STAR)
        self.write("my site/cluster.xml", CLUSTER)
        self.write("my site/slow.json", {"file": "base.json", "latency": "2us"})
        names = ["my site/base.json", "my site/cluster.xml", "my site/slow.json"]
        for time, extra in zip(self.times(scenario(platform=names)), (0, 0, 4e-6), strict=True):
            self.assert_close(time, 2 * MESSAGE + extra)

    def test_a_variant_can_change_one_key_of_a_preset(self):
        patched = self.times(scenario(platform="hdr", variants={"v": {"platform": {"latency": "9us"}}}))
        self.assertEqual(patched, self.times(scenario(platform={"preset": "HDR", "latency": "9us"})))
        self.assertGreater(patched, self.times(scenario(platform="hdr")))

    def test_stock_models_run_many_points_and_cm02_agrees_with_flow(self):
        times = self.times(scenario(model=["simgrid:CM02", "flow", "simgrid:LV08"], ranks=[2, 4]), "-j1")
        self.assert_close(times[0], times[2])
        self.assert_close(times[1], times[3])
        self.assertGreater(times[4], 2 * times[0])
        self.assertEqual(self.times(scenario(model="simgrid:LV08"), "--model", "flow"), [times[3]])

    def test_placement_decides_which_ranks_meet_at_a_leaf(self):
        self.write("hosts.txt", "# far apart\r\nhost0\r\n\r\n 15 # last\r\n")
        placements = ["block", [0, 15], {"hosts": "hosts.txt"}, {"hosts": ["2..3"]}]
        times = self.times(scenario(platform=TREE, ranks=2, placement=placements))
        for time, extra in zip(times, (0, 2e-6, 2e-6, 0), strict=True):
            self.assert_close(time, MESSAGE + extra)

    def test_a_failed_link_stops_only_the_calls_that_need_it(self):
        platform = {**STAR, "hosts": 4, "slow_hosts": [{"host": 3, "speed": [0, 1]}]}
        rows = self.rows(scenario(platform=platform, ranks=[2, 4]), status=1)
        self.assertEqual([row["verdict"] for row in rows], ["passed", "failed", "passed", "passed"])
        self.assertEqual((rows[1]["failure"], rows[1]["time_s"]), ("network_failure", None))
        self.assertIn("host3", rows[1]["reason"])


class Calls(CommandTest):
    def test_counts_are_elements_for_each_rank_or_pair(self):
        (row,) = self.rows(scenario(collective="gatherv", algorithm="linear", ranks=2, size=None,
                                    counts=[0, 2000], datatype="int32"))
        self.assert_close(row["time_s"], MESSAGE)
        self.assertEqual((row["size"], row["verdict"]), (4000, "passed"))
        (time,) = self.times(scenario(collective="alltoallv", algorithm="linear", ranks=2,
                                      counts=[[0, 8000], [10, 0]]))
        self.assert_close(time, MESSAGE)

    def test_types_ops_modes_and_in_place_are_checked(self):
        rows = self.rows(scenario(datatype=["uint64", "vector(2,1,2,uint32)"], op=["max", "affine"],
                                  in_place=[False, True], mode=["nonblocking", "persistent"], size=64))
        self.assertEqual([row["verdict"] for row in rows], ["passed"] * 16)

    def test_time_runs_from_zero_through_late_arrivals(self):
        late = [[0, 0, "50us", 0], {"distribution": "straggler", "rank": 1, "delay": 5e-5}]
        for time in self.times(scenario(arrivals=late)):
            self.assert_close(time, 5e-5 + 2 * MESSAGE)

    def test_drawn_arrivals_follow_the_seed_and_stay_in_their_range(self):
        drawn = scenario(arrivals={"distribution": "uniform", "max": "1ms"}, seed="1..20", ranks=1)
        times = self.times(drawn)
        self.assertEqual(times, self.times(drawn))
        self.assertEqual(len(set(times)), 20)
        self.assertTrue(0 <= min(times) < 3e-4 and 7e-4 < max(times) <= 1e-3)

    def test_repeats_give_the_median_and_spread_of_the_noise(self):
        one_message = scenario(collective="bcast", algorithm="binomial", ranks=2, repeats=400)
        jitter, pauses = self.rows({**one_message, "noise": [
            {"jitter": "10us"}, {"period": "100us", "pause": "20us"}]})
        self.assertAlmostEqual(jitter["spread"]["mean_s"] - MESSAGE, 10e-6, delta=1.5e-6)
        self.assertAlmostEqual(jitter["spread"]["stddev_s"], 10e-6, delta=2e-6)
        self.assertAlmostEqual(jitter["time_s"] - MESSAGE, 6.9e-6, delta=1.5e-6)
        # A fifth of the messages meet a pause, and wait half of it on average.
        self.assertAlmostEqual(pauses["spread"]["mean_s"] - MESSAGE, 2e-6, delta=0.7e-6)
        self.assert_close(pauses["spread"]["min_s"], MESSAGE)
        self.assertLessEqual(pauses["spread"]["max_s"], MESSAGE + 20e-6)
