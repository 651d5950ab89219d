"""The default model's approximations say so, repeat exactly, and stay near the exact answer."""

import csv
import io
import statistics

from harness import LATENCY, RATE, CommandTest, scenario


class Approximations(CommandTest):
    def test_heavy_contention_is_within_one_percent_at_the_median_and_three_at_worst(self):
        study = scenario(platform="edr", ranks=44, placement="random", seed="0..6", collective="alltoall",
                         algorithm="linear", size="64KiB")
        default, exact = (self.rows(study, "--no-verify", "--model", model) for model in ("flow", "flow_exact"))
        errors = []
        for default_row, exact_row in zip(default, exact, strict=True):
            self.assertIn("link sharing", default_row["approximation"])
            self.assertNotIn("approximation", exact_row)
            errors.append(abs(default_row["time_s"] / exact_row["time_s"] - 1))
        self.assertLess(statistics.median(errors), 0.01, errors)
        self.assertLess(max(errors), 0.03, errors)
        self.assertEqual(self.times(study, "--no-verify"), [row["time_s"] for row in default])

    def test_the_csv_names_the_approximation(self):
        study = scenario(platform="hdr", ranks=777, algorithm="ring", size="1MB")
        (row,) = csv.DictReader(io.StringIO(self.run_study(study, "--no-verify", "--csv", "-").stdout))
        self.assertIn("steps skipped", row["approximation"])

    def test_a_small_point_is_exact(self):
        self.assertNotIn("approximation", self.rows(scenario(collective="alltoall", algorithm="linear"))[0])

    def test_long_loops_are_extrapolated_to_their_closed_form(self):
        ranks, block_bytes = 5000, 800
        for collective, algorithm, size, step_count in [("allreduce", "ring", ranks * block_bytes, 2 * (ranks - 1)),
                                                        ("alltoall", "pairwise_shifted", block_bytes, ranks - 1)]:
            study = scenario(ranks=ranks, collective=collective, algorithm=algorithm, size=size)
            row = self.rows(study, "--no-verify")[0]
            self.assertIn("extrapolated", row["approximation"])
            self.assertEqual(row["messages"], ranks * step_count)
            self.assert_close(row["time_s"], step_count * (LATENCY + block_bytes / RATE))


class PeriodicSteps(CommandTest):
    def compare_with_full_run(self, **keys):
        """The default model's row, and its error."""
        row, full_row = (self.rows(scenario(**keys), "--no-verify", "--model", model)[0] for model in ("flow", "flow_exact"))
        self.assertEqual(row["messages"], full_row["messages"])
        return row, abs(row["time_s"] / full_row["time_s"] - 1)

    def test_a_pipeline_of_a_billion_segments_takes_its_closed_form(self):
        ranks, segment_count, segment_bytes = 5, 10**9, 64
        row = self.rows(scenario(ranks=ranks, collective="bcast", size=segment_count * segment_bytes,
                                 algorithm={"name": "pipeline", "segment": segment_bytes}), "--no-verify")[0]
        self.assertNotIn("approximation", row)
        self.assertEqual(row["messages"], (ranks - 1) * segment_count)
        self.assert_close(row["time_s"], (ranks + segment_count - 2) * (LATENCY + segment_bytes / RATE))

    def test_skipping_exactly_periodic_steps_changes_no_time(self):
        slow_host = {"preset": "edr", "slow_hosts": [{"host": 7, "speed": 0.3}]}
        for keys in [{"platform": "ndr", "ranks": 128, "ranks_per_node": 32, "size": "8MiB"},
                     {"platform": slow_host, "ranks": 150, "size": 150 * 65536},
                     {"platform": "hdr", "ranks": 100, "size": 100 * 65536, "calls": 3, "arrivals": ["50us"] + [0] * 99},
                     {"platform": "edr", "ranks": 30, "collective": "reduce", "size": "10MB",
                      "algorithm": {"name": "binary", "segment": "16KiB"}},
                     # Its steps all take equal times at first, and longer once they leave the switch.
                     {"platform": {"preset": "edr", "down": [64, 2], "up": [1, 4]}, "ranks": 128, "size": "64KiB",
                      "collective": "alltoall", "algorithm": "pairwise_xor"}]:
            with self.subTest(keys):
                row, error = self.compare_with_full_run(**{"algorithm": "ring", **keys})
                self.assertNotIn("approximation", row)
                self.assertLess(error, 1e-8)

    def test_steps_of_nearly_equal_times_are_averaged_and_the_row_says_so(self):
        row, error = self.compare_with_full_run(platform="hdr", ranks=777, algorithm="ring", size="1MB")
        self.assertIn("steps skipped", row["approximation"])
        self.assertLess(error, 0.01)


class SymmetricCalls(CommandTest):
    def test_they_take_the_time_of_a_run_of_all_ranks(self):
        study = scenario(platform={"preset": "ndr", "down": [4, 8], "up": [1, 2]}, ranks=256, ranks_per_node=8,
                         calls=[1, 3], algorithm=["multi_leader", "recursive_multiplying", "swing"], size="1MiB")
        rows, full_rows = (self.rows(study, "--no-verify", "--model", model) for model in ("flow", "flow_exact"))
        for row, full_row in zip(rows, full_rows, strict=True):
            self.assertEqual(row["messages"], full_row["messages"])
            self.assert_close(row["time_s"], full_row["time_s"])


class WorkloadIterations(CommandTest):
    STEPS = [{"collective": "alltoall", "size": "16KiB", "group": {"size": 8}, "overlap": True},
             {"compute": "20us"}, {"halo": "4KiB"}, {"collective": "allreduce", "size": "8B"}]

    def run_steps(self, repeat, *options, **keys):
        study = {"platform": "hdr", "ranks": 32, "ranks_per_node": 4, **keys,
                 "workload": {"repeat": repeat, "steps": self.STEPS}}
        return self.rows(study, "--no-verify", *options)[0]

    def test_steady_iterations_are_extrapolated_with_their_breakdown(self):
        row, full_row = self.run_steps(501), self.run_steps(501, "--model", "flow_exact")
        self.assertIn("of 501 iterations", row["approximation"])
        self.assertNotIn("approximation", full_row)
        self.assertEqual(row["messages"], full_row["messages"])
        self.assertAlmostEqual(row["time_s"] / full_row["time_s"], 1, delta=0.002)
        breakdown, full_breakdown = row["breakdown"], full_row["breakdown"]
        self.assert_close(breakdown["compute_s"], full_breakdown["compute_s"])
        self.assertEqual([(call["count"], call["bytes"]) for call in breakdown["calls"]],
                         [(call["count"], call["bytes"]) for call in full_breakdown["calls"]])
        self.assert_close(sum(call["time_s"] for call in breakdown["critical_path"]), row["time_s"])

    def test_ten_million_iterations_end(self):
        self.assert_close(self.run_steps(10**7)["breakdown"]["compute_s"], 200)

    def test_few_or_noisy_iterations_all_run(self):
        self.assertNotIn("approximation", self.run_steps(70))
        self.assertNotIn("iterations", self.run_steps(501, noise={"jitter": "200ns"}).get("approximation", ""))
