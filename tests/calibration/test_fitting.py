"""Fits to noisy timings of a known machine, and studies set beside measurements."""

import csv
import json
import random
import re

from harness import STAR, CommandTest, scenario

HEADING = "collective,algorithm,nodes,bytes,median_us\n"


def number(quantity):
    return float(re.match(r"[\d.e+-]+", quantity)[0])


def ping_pong_us(size):
    return 1.2 + size / 4000 if size <= 8192 else 6 + size / 12000


def osu_latency():
    return "# OSU MPI Latency Test\n# Size  Latency (us)\n" + "".join(
        f"{1 << power}  {ping_pong_us(1 << power)}\n" for power in range(23))


class FitTest(CommandTest):
    def fit(self, *words):
        self.text = self.collsim("calibrate", *words, "--output", "fitted.json").stdout
        return json.loads(self.read("fitted.json"))

    def assert_near(self, quantity, expected, within):
        self.assertAlmostEqual(number(quantity), expected, delta=within * expected)

    def predictions(self, rows, *words):
        """In microseconds, on the platform of the ping-pong alone."""
        self.platform = self.fit(self.write("osu.txt", osu_latency()), *words,
                                 "--judge", self.write("judged.csv", rows), "--residuals", "out.csv")
        self.judged = [row for row in csv.DictReader(self.read("out.csv").splitlines()) if row["set"] == "judged"]
        return [float(row["predicted_s"]) * 1e6 for row in self.judged]


class Fitting(FitTest):
    def timings(self, platform, ranks, noise):
        lines = []
        for collective, algorithms in (("allreduce", ["ring", "recursive_doubling"]),
                                       ("alltoall", ["linear", "bruck"]), ("bcast", ["binomial", "linear"])):
            study = scenario(platform=platform, ranks=ranks, collective=collective, algorithm=algorithms,
                             size="64B..16MiB x8")
            lines += [f"{collective},{row['algorithm']},{ranks},{row['size']},{row['time_s'] * 1e6 * noise()}\n"
                      for row in self.rows(study, "--no-verify")]
        return HEADING + "".join(lines)

    def test_a_noisy_ping_pong_with_outliers_gives_its_protocols(self):
        for seed in range(3):
            draw = random.Random(seed)
            spikes = {256: 2.2, 1 << 19: 1.7}
            log = "# OSU MPI Latency Test\n# Size  Latency (us)\n" + "".join(
                f"{size}  {ping_pong_us(size) * draw.gauss(1, 0.02) * spikes.get(size, 1):.2f}\n"
                for size in (1 << power for power in range(23)))
            log += "# OSU MPI Bandwidth Test\n# Size  Bandwidth (MB/s)\n1  8.00\n2  16.00\n"
            platform = self.fit(self.write("osu.txt", log))
            self.assert_near(platform["bandwidth"], 12, 0.04)
            self.assert_near(platform["send_overhead"], 125, 0.02)
            self.assert_near(platform["latency"], 475, 0.04)
            self.assertIn("switches near 11586 bytes", self.text)
            self.assertIn("reduce_rate, copy_rate", platform["comment"])
            self.assertNotRegex(platform["comment"], "[:,] overhead")
            for size in (256, 4096, 1 << 19):
                time, = self.times(scenario(platform="fitted.json", ranks=2, collective="bcast",
                                            algorithm="linear", size=size))
                self.assertAlmostEqual(time * 1e6 / ping_pong_us(size), 1, delta=0.05)

    def test_messages_in_flight_together_overlap_their_protocol_time(self):
        self.fit(self.write("osu.txt", osu_latency()))
        few, many = self.times(scenario(platform="fitted.json", ranks=[2, 32], collective="bcast",
                                        algorithm="linear", size=8192))
        self.assertAlmostEqual((many - few) / (30 * 8192 / 12e9), 1, delta=0.1)

    def test_several_pairs_show_the_adapters_that_one_pair_does_not_use(self):
        pairs = self.write("pairs.csv", "benchmark,nodes,ppn,bytes,mb_per_s\nmbw_mr,2,4,1048576,36000\n")
        platform = self.fit(self.write("osu.txt", osu_latency()), pairs)
        self.assertEqual(platform["nics"], 3)
        self.assert_near(platform["bandwidth"], 12, 0.01)
        for size in (1 << 16, 1 << 22, 1 << 30):
            time, = self.times(scenario(platform="fitted.json", ranks=2, collective="bcast",
                                        algorithm="linear", size=size), "--no-verify")
            self.assertAlmostEqual(time * 1e6 / ping_pong_us(size), 1, delta=0.06)

    def test_short_messages_do_not_determine_the_bandwidth(self):
        log = "# OSU MPI Latency Test\n# Size  Latency (us)\n1  1.5\n2  1.4\n4  1.5\n8  1.5\n"
        self.assertIn("data: bandwidth, overhead", self.fit(self.write("osu.txt", log))["comment"])

    def test_noisy_collectives_with_outliers_give_the_network_and_host_costs(self):
        known = {"topology": "star", "bandwidth": "3GB/s", "latency": "2us", "send_overhead": "700ns",
                 "receive_overhead": "700ns", "reduce_rate": "2GB/s", "copy_rate": "4GB/s", "eager_limit": "8KiB"}
        draw = random.Random(1)
        noisy = self.timings(known, 8, lambda: draw.gauss(1, 0.03) * (3 if draw.random() < 0.1 else 1))
        platform = self.fit(self.write("small.csv", noisy),
                            "--judge", self.write("large.csv", self.timings(known, 24, lambda: 1)))
        self.assert_near(platform["bandwidth"], 3, 0.05)
        self.assert_near(platform["latency"], 2000, 0.15)
        self.assert_near(platform["send_overhead"], 700, 0.15)
        self.assert_near(platform["reduce_rate"], 2, 0.15)
        self.assert_near(platform["copy_rate"], 4, 0.15)
        self.assertIn("inner latency, inner bandwidth", platform["comment"])
        self.assertRegex(self.text, r"small\.csv:\d+: .* measured")
        self.assertLess(number(self.text.partition("Accuracy")[2].partition(": median ")[2]), 3)

    def test_judged_rows_play_no_part_in_the_fit(self):
        fitted = self.write("fitted.csv", HEADING + "bcast,linear,2,8,3\n")
        judged = self.write("judged.csv", HEADING + "bcast,linear,2,8,30\n")
        self.assertEqual(self.fit(fitted), self.fit(fitted, "--judge", judged))
        self.assertRegex(self.text.partition("Accuracy")[2], r"median (89\.9|90\.\d)%")


class Nodes(FitTest):
    KNOWN = {"topology": "star", "bandwidth": "6GB/s", "latency": "800ns", "nics": 2, "send_overhead": "200ns",
             "receive_overhead": "200ns", "reduce_rate": "5GB/s", "copy_rate": "10GB/s", "eager_limit": "8KiB",
             "inner": {"bandwidth": "7GB/s", "latency": "250ns", "total_bandwidth": "40GB/s"}}

    def write_timings(self, name, layouts):
        lines = []
        for ranks, per_node in layouts:
            for row in self.rows({"platform": self.KNOWN, "ranks": ranks, "ranks_per_node": per_node,
                                  "collective": ["allreduce", "allgather"], "algorithm": "recursive_doubling",
                                  "size": "64B..4MiB x16"}, "--no-verify"):
                lines.append(f"{row['collective']},recursive_doubling,{ranks // per_node},{per_node},"
                             f"{row['size']},{row['time_s'] * 1e6}\n")
        return self.write(name, "collective,algorithm,nodes,ppn,bytes,median_us\n" + "".join(lines))

    def test_collectives_on_shared_nodes_give_the_node_and_predict_fuller_ones(self):
        platform = self.fit(self.write_timings("few.csv", [(4, 1), (2, 2), (16, 16), (8, 4)]),
                            "--judge", self.write_timings("many.csv", [(64, 32)]))
        self.assertEqual(platform["nics"], 2)
        self.assert_near(platform["inner"]["bandwidth"], 7, 0.15)
        self.assert_near(platform["inner"]["total_bandwidth"], 40, 0.15)
        self.assertLess(number(self.text.partition("Accuracy")[2].partition(": median ")[2]), 10)

    def test_a_ping_pong_inside_a_node_gives_inner_and_not_the_network(self):
        platform = self.fit(self.write("inner.csv", "benchmark,nodes,ppn,bytes,median_us\n" + "".join(
            f"pingpong,1,2,{1 << power},{ping_pong_us(1 << power)}\n" for power in range(23))))
        self.assert_near(platform["inner"]["bandwidth"], 12, 0.02)
        self.assertIn("data: bandwidth, latency", platform["comment"])
        for size in (8, 4096, 1 << 20):
            time, = self.times(scenario(platform="fitted.json", ranks=2, ranks_per_node=2, collective="bcast",
                                        algorithm="linear", size=size))
            self.assertAlmostEqual(time * 1e6 / ping_pong_us(size), 1, delta=0.03)

    def test_each_undetermined_parameter_names_a_measurement(self):
        comment = self.fit(self.write("osu.txt", osu_latency()))["comment"]
        advised = {name for names in re.findall(r"^To determine (.*?): time ", self.text, re.M)
                   for name in names.split(", ")}
        self.assertEqual(advised, set(comment.partition("data: ")[2].rstrip(".").split(", ")))
        self.assertRegex(self.text, r"To determine nics: time .*osu_mbw_mr")


class Base(FitTest):
    TREE = {"topology": "fat_tree", "down": [4, 4], "up": [1, 1], "rails": 2, "bandwidth": "1GB/s", "latency": "1us"}

    def test_its_topology_is_kept_and_the_ping_pong_still_holds(self):
        (self.directory / "out").mkdir()
        for base in (self.write("tree.json", {**self.TREE, "reduce_rate": "3GB/s"}), "hdr"):
            self.collsim("calibrate", self.write("osu.txt", osu_latency()), "--platform", base,
                         "--output", "out/fitted.json")
            for size in (8, 4096, 1 << 15, 1 << 22):
                near, far = self.times(scenario(platform="out/fitted.json", ranks=2, placement=[[0, 1], [0, 15]],
                                                collective="bcast", algorithm="linear", size=size))
                self.assertAlmostEqual(near * 1e6 / ping_pong_us(size), 1, delta=0.06)
                self.assertEqual(far > near, base == "tree.json")
            self.assert_near(json.loads(self.read("out/fitted.json"))["reduce_rate"], 5 if base == "hdr" else 3, 0.01)

    def test_contention_in_it_is_not_taken_for_a_slow_cable(self):
        known = {**self.TREE, "bandwidth": "3GB/s"}
        rows = self.rows(scenario(platform=known, ranks=16, collective="alltoall", algorithm="linear",
                                  size="64B..4MiB x16"), "--no-verify")
        times = self.write("times.csv", HEADING + "".join(
            f"alltoall,linear,16,{row['size']},{row['time_s'] * 1e6}\n" for row in rows))
        self.assert_near(self.fit(times, "--platform", self.write("tree.json", self.TREE))["bandwidth"], 3, 0.05)
        self.assertLess(number(self.fit(times)["bandwidth"]), 2.5)

    def test_one_that_cannot_serve_gets_one_message(self):
        times = self.write("times.csv", HEADING + "bcast,linear,17,8,3\n")
        failed = {**self.TREE, "down": [8, 4], "slow_hosts": [{"host": 1, "speed": 0}]}
        for base, piece in ((self.write("small.json", self.TREE), "need 17 hosts and it has 16"),
                            (self.write("failed.json", failed), "a failed link or host"),
                            (self.write("cluster.xml", "<platform/>"), "XML"), ("hrd", "neither a preset nor a file")):
            self.assert_one_message(self.collsim("calibrate", times, "--platform", base, status=2), piece)
        self.collsim("calibrate", times, "--platform", "failed.json", "--output", "./failed.json", status=2)
        self.assertEqual(json.loads(self.read("failed.json")), failed)


class Libraries(FitTest):
    HEADING = "library,collective,algorithm,nodes,bytes,avg_us,max_rank_us\n"

    def test_a_barrier_before_each_call_doubles_the_slowest_rank_s_short_time(self):
        alone, looped = self.predictions(self.HEADING + "openmpi,allgather,recursive_doubling,16,1,1,\n"
                                                        "openmpi,allgather,recursive_doubling,16,1,,1\n")
        # A rank that has been waited for pays the overheads of its four steps, and no latency.
        self.assertAlmostEqual(alone, 4 * 1.2, delta=0.1)
        self.assertAlmostEqual(looped, 4 * 1.2 + 4 * 0.8, delta=0.5)

    def test_the_loop_is_stable_over_rank_counts_and_no_shorter_than_a_synchronized_call(self):
        def predict_bcasts(times):
            return self.predictions(self.HEADING + "".join(
                f"openmpi-4.1,bcast,binomial_at_once,{ranks},8,{times}\n" for ranks in range(2, 35)))

        synchronized, looped = predict_bcasts("1,"), predict_bcasts(",1")
        for shortest, time in zip(synchronized, looped, strict=True):
            self.assertGreaterEqual(time, 0.999 * max(shortest, ping_pong_us(8)))
        for neighbours in zip(looped, looped[1:]):
            self.assertLess(max(neighbours) / min(neighbours), 2.5)

    def test_a_library_copies_the_vector_and_faults_in_large_buffers(self):
        for size, faulted in ((16 << 20, 0), (32 << 20, 1)):
            ours, mpich, open_mpi = self.predictions(self.HEADING + "".join(
                f"{library},allreduce,recursive_doubling,4,{size},1,\n" for library in ("", "mpich", "Open MPI")))
            copy, fault = (size / number(self.platform[rate]) / 1e3 for rate in ("copy_rate", "page_fault_rate"))
            self.assertAlmostEqual(mpich - ours, copy + faulted * fault, delta=1)
            self.assertAlmostEqual(open_mpi - mpich, copy, delta=1)

    def test_a_known_release_s_default_replaces_auto(self):
        rows = self.HEADING + ",allreduce,default,8,65536,1,\nopenmpi-4.0.5,allreduce,default,8,65536,1,\n"
        self.predictions(rows, "--library", "Open MPI v4.1.4")
        self.assertEqual([row["algorithm"] for row in self.judged], ["rabenseifner", "ring"])
        self.assert_one_message(self.collsim("calibrate", "osu.txt", "--library", "intel", status=2), "give mpich")


class Measured(CommandTest):
    # On four ranks a binomial tree takes two steps of 3 us, and a linear root 2 us + 3 x 1 us.
    STUDY = scenario(platform=STAR, collective="bcast", algorithm=["binomial", "linear"], size=[1000, 2000])
    TIMES = HEADING + "bcast,binomial,4,1000,8\n" + "".join(f"bcast,linear,4,1000,{us}\n" for us in (9, 10, 50))

    def test_reports_give_the_error_and_the_regret(self):
        done = self.run_study(self.STUDY, "--measured", self.write("times.csv", self.TIMES),
                              "--json", "out.json", "--html", "out.html")
        measured = json.loads(self.read("out.json"))["measured"]
        self.assertEqual([point["index"] for point in measured["points"]], [0, 1])
        self.assert_close(measured["points"][1]["measured_s"], 10e-6)
        self.assert_close(measured["error"]["median"], 0.375)
        self.assert_close(measured["error"]["p90"], 0.475)
        self.assert_close(measured["regret"]["median"], 0.25)
        for report in (done.stdout, self.read("out.html")):
            self.assertIn("-50.0%", report)
            self.assertIn("Regret over 1 choice: median 25.0%", report)
        self.collsim("merge", "out.json")

    def test_a_user_s_text_stays_text_in_the_page(self):
        self.run_study({**self.STUDY, "variants": {"<img>": {}, "b": {}}}, "--html", "out.html",
                       "--measured", self.write("times.csv", self.TIMES))
        self.assertIn("<td>variant=&#60;img&#62;", self.read("out.html"))

    def test_a_log_without_ranks_takes_the_scenario_s(self):
        log = "# OSU MPI Broadcast Latency Test\n# Size  Avg Latency(us)\n1000  7.5\n"
        for algorithm in ("auto", "openmpi"):
            done = self.run_study({**self.STUDY, "algorithm": algorithm}, "--measured", self.write("osu.txt", log))
            self.assertIn("Error over 1 time:", done.stdout)

    def test_measurements_of_another_layout_are_refused(self):
        done = self.run_study({**self.STUDY, "ranks_per_node": 2}, "--measured",
                              self.write("times.csv", "collective,algorithm,nodes,ppn,bytes,time_us\n"
                                                      "bcast,linear,4,1,1000,9\n"), status=2)
        self.assert_one_message(done, "no point", "on 4 ranks, 1 a node")
