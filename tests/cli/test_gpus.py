"""NCCL's algorithms and choices on platforms with GPUs."""

import json

from harness import CommandTest

LAUNCH, NVLINK_RATE, NETWORK_RATE = 5e-6, 100e9, 10e9
PLATFORM = {"topology": "star", "bandwidth": "10GB/s", "latency": "1us", "nics": 4,
            "inner": {"bandwidth": "100GB/s", "latency": "1us"}, "reduce_rate": "1GB/s",
            "gpu": {"architecture": "hopper", "count": 4, "launch_time": "5us",
                    "ll": {"inner_efficiency": 0.5}, "simple": {"inner_latency": "2us"}, "nvls": {}}}
SHARP_PLATFORM = {**PLATFORM, "sharp": {"streaming_efficiency": 1}}


def make_study(algorithm="nccl", **changes):
    if isinstance(algorithm, tuple):
        algorithm = {"name": "nccl", **dict(zip(("algorithm", "protocol"), algorithm))}
    return {"platform": PLATFORM, "ranks": 4, "collective": "allreduce", "datatype": "float32", "size": "4MB",
            "algorithm": algorithm, **changes}


class Algorithms(CommandTest):
    def test_they_are_listed_and_verified_with_their_collective(self):
        listed = {entry["name"] for entry in json.loads(self.collsim("list", "allreduce", "--json", "-").stdout)[
            "algorithms"]}
        self.assertLessEqual({"ring", "nccl_ring_ll", "nccl_nvls", "nccl_collnet_chain"}, listed)
        report = self.collsim("verify", "allreduce", "--ranks", "2", "--json", "-").stdout
        self.assertIn("nccl_collnet_chain", report)

    def test_a_sweep_over_all_has_them_only_on_gpus(self):
        for platform, expected in ("hdr", False), (PLATFORM, True):
            rows = self.rows(make_study("all", platform=platform, size="1KiB"), "--no-verify")
            self.assertEqual(any(row["algorithm"].startswith("nccl_") for row in rows), expected)

    def test_an_offload_has_no_msccl_schedule(self):
        done = self.collsim("schedule", "--case", "allreduce/nccl_nvls ranks=4 op=sum type=int32",
                            "--format", "msccl", status=2)
        self.assertIn("runs on switches", done.stderr)

    def test_each_offload_is_proved_on_the_switches_that_serve_it(self):
        platform = {"preset": "dgx_h100", "down": [2, 2, 2], "sharp": "quantum2"}
        for algorithm in "nvls", "nvls_tree", "collnet_direct", "collnet_chain":
            for row in self.rows(make_study((algorithm,), platform=platform, ranks=21, ranks_per_node=3,
                                            size=["4B", "3MB"], in_place=[False, True])):
                self.assertEqual((row["verdict"], row["served_by"]), ("passed", f"nccl_{algorithm}"))


class Times(CommandTest):
    def get_time(self, *arguments, **changes):
        (row,) = self.rows(make_study(*arguments, **changes))
        self.assertEqual(row["verdict"], "passed")
        return row["time_s"]

    def test_a_ring_in_one_node_takes_its_formulas_time(self):
        for protocol, latency, efficiency in ("ll", 1e-6, 0.5), ("simple", 3e-6, 1):
            expected = LAUNCH + 6 * (latency + 1e6 / NVLINK_RATE / efficiency)
            self.assertAlmostEqual(self.get_time(("ring", protocol)) / expected, 1, places=6)

    def test_nvls_sends_the_vector_and_one_block(self):
        ratio = self.get_time(("nvls",), size="400MB") / (500e6 / NVLINK_RATE)
        self.assertTrue(1 < ratio < 1.06, ratio)

    def test_sharp_sends_the_vector_once_over_all_adapters(self):
        platforms = SHARP_PLATFORM, {**SHARP_PLATFORM, "topology": "fat_tree", "down": [2, 2], "rail_optimized": True}
        for platform in platforms:
            for algorithm in "nvls", "collnet_direct", "collnet_chain":
                with self.subTest(algorithm, topology=platform["topology"]):
                    time = self.get_time((algorithm,), platform=platform, ranks=16, size="400MB")
                    ratio = time / (400e6 / (4 * NETWORK_RATE))
                    self.assertTrue(1 < ratio < 1.25, ratio)

    def test_few_thread_blocks_limit_a_ring(self):
        platform = {**PLATFORM, "gpu": {**PLATFORM["gpu"], "simple": {"thread_block_rate": "1GB/s"}}}
        algorithm = {"name": "nccl_ring_simple", "channels": 1, "thread_blocks": 2}
        # Six hops, and the copy of the last block.
        self.assert_close(self.get_time(algorithm, platform=platform), LAUNCH + 6e-6 + 7 * 1e6 / 2e9)

    def test_short_broadcasts_in_a_row_overlap(self):
        (row,) = self.rows(make_study(collective="bcast", ranks=32, size="8B", calls=3))
        first, second, third = row["call_ends_s"]
        self.assertGreater(first, 31e-6)
        self.assert_close(third - second, LAUNCH)

    def test_a_long_ring_is_extrapolated_to_its_exact_time(self):
        study = make_study(("ring", "ll128"), platform="dgx_h100", ranks=264, collective="allgather", size="64KiB",
                           model=["flow", "flow_exact"])
        extrapolated, exact = self.rows(study, "--no-verify")
        self.assertIn("extrapolated", extrapolated["approximation"])
        self.assertAlmostEqual(extrapolated["time_s"] / exact["time_s"], 1, delta=0.02)

    def test_each_algorithm_uses_all_adapters_and_none_beats_them(self):
        # Each of 4 nodes must send 2 * 3/4 of the vector.
        bound = 1.5 * 400e6 / (4 * NETWORK_RATE)
        for algorithm in "ring", "tree", "nvls_tree":
            with self.subTest(algorithm):
                time = self.get_time((algorithm, "simple"), ranks=16, size="400MB")
                self.assertTrue(bound < time < 1.5 * bound, time / bound)

    def test_one_gpu_sends_through_one_adapter(self):
        time = self.get_time(collective="bcast", ranks=2, ranks_per_node=1, size="100MB")
        self.assertTrue(1 < time / (100e6 / NETWORK_RATE) < 1.05)


class Choices(CommandTest):
    def get_choices(self, *arguments, **changes):
        return [row["served_by"] for row in self.rows(make_study(*arguments, **changes), "--no-verify")]

    def test_the_choice_follows_the_size_and_the_node_count(self):
        self.assertEqual(self.get_choices(platform="dgx_h100", ranks=[8, 128], size=["1KiB", "256MiB"]),
                         ["nccl_ring_ll", "nccl_nvls", "nccl_tree_ll", "nccl_nvls_tree"])

    def test_sharp_is_chosen_where_the_platform_has_it(self):
        for preset, expected in ("dgx_a100", "nccl_collnet_direct"), ("dgx_h100", "nccl_nvls"):
            platform = {"preset": preset, "sharp": "quantum2"}
            self.assertEqual(self.get_choices(platform=platform, ranks=64, size="4MiB"), [expected])

    def test_an_offload_that_declines_says_why_and_the_ring_serves(self):
        for algorithm, changes, reason in (
                ("nvls", {"platform": "dgx_a100"}, "no NVSwitch that reduces"),
                ("nvls", {"op": "max"}, "does not have this op"),
                ("nvls", {"ranks": 2}, "more than two GPUs"),
                ("nvls_tree", {"ranks": 7}, "unequal numbers"),
                ("nvls", {"ranks": 8}, "no switches that reduce"),
                ("collnet_chain", {"platform": SHARP_PLATFORM}, "on one node"),
                ("collnet_direct", {"platform": SHARP_PLATFORM, "ranks": 8, "op": "prod"}, "do not have this op")):
            with self.subTest(reason):
                (row,) = self.rows(make_study((algorithm,), **changes))
                self.assertEqual((row["verdict"], row["served_by"]), ("passed", "nccl_ring_simple"))
                self.assertIn(reason, row["declined"][0]["reason"])

    def test_nccl_avoids_an_offload_that_would_decline(self):
        self.assertEqual(self.get_choices(platform="dgx_h100", ranks=8, size="256MiB", op=["sum", "max"]),
                         ["nccl_nvls", "nccl_ring_simple"])

    def test_alltoall_uses_pxn_among_full_nodes(self):
        self.assertEqual(self.get_choices(collective="alltoall", ranks=[4, 8, 10]),
                         ["nccl_p2p_simple", "nccl_pxn_simple", "nccl_p2p_simple"])

    def test_bad_input_names_its_cause(self):
        no_efficiency = {**PLATFORM, "gpu": {"architecture": "hopper", "ll": {"inner_efficiency": 0}}}
        for study, message in ((make_study(platform="hdr"), 'needs a platform with the key "gpu"'),
                               (make_study(("tre",)), 'did you mean "tree"'),
                               (make_study(platform=no_efficiency), "/gpu/ll/inner_efficiency")):
            self.assertIn(message, self.run_study(study, status=2).stderr)

    def test_tune_writes_the_tuner_plugins_rules(self):
        # NCCL's formula does not know that LL is slow here.
        platform = {"preset": "dgx_a100", "gpu": {"ll": {"start_time": "1ms"}, "ll128": {"start_time": "1ms"}}}
        study = self.write("study.json", make_study(None, platform=platform, ranks=16, collective="allgather",
                                                    size=["4KiB", "8KiB"]))
        self.collsim("tune", study, "--format", "nccl", "--output", "tuner.conf")
        self.assertEqual(self.read("tuner.conf").splitlines()[1:],
                         ["allgather,65536,131071,ring,simple,2,2,16", "allgather,131072,262143,ring,simple,4,2,16"])
