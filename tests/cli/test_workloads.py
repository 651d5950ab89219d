"""Workloads that a scenario states inline: steps and the transformer."""

import json

from harness import LATENCY, RATE, STAR, CommandTest, scenario

MESSAGE_TIME = LATENCY + 8000 / RATE
ALLREDUCE = {"collective": "allreduce", "size": "8kB"}
# Recursive doubling on 4 ranks.
ALLREDUCE_TIME = 2 * MESSAGE_TIME


def make_study(steps, repeat=1, workload=None, **keys):
    return {"platform": STAR, "ranks": 4, "algorithm": "recursive_doubling",
            "workload": {"steps": steps, "repeat": repeat, **(workload or {})}, **keys}


class Steps(CommandTest):
    def test_blocking_steps_add_up(self):
        (row,) = self.rows(make_study([{"compute": "1ms"}, ALLREDUCE], repeat=200))
        breakdown = row["breakdown"]
        self.assert_close(row["time_s"], 200 * (1e-3 + ALLREDUCE_TIME))
        self.assert_close(breakdown["compute_s"], 0.2)
        self.assert_close(breakdown["exposed_communication_s"], 200 * ALLREDUCE_TIME)
        self.assert_close(breakdown["ideal_network_s"], 0.2)
        self.assertEqual(breakdown["overlapped_communication_s"], 0)
        (total,) = breakdown["calls"]
        self.assertEqual((total["call"], total["count"], total["served_by"]),
                         ("allreduce", 800, "recursive_doubling"))
        path = {entry["call"]: entry["time_s"] for entry in breakdown["critical_path"]}
        self.assertEqual(list(path), ["compute", "allreduce of 8 kB on 4 ranks"])
        self.assert_close(path["allreduce of 8 kB on 4 ranks"], 200 * ALLREDUCE_TIME)
        self.assertEqual((row["verdict"], row["checks"]),
                         ("passed", "completion, and distinct collectives: 1"))

    def test_one_step_takes_the_time_of_the_single_call(self):
        for collective in ("bcast", "alltoallv", "reduce_scatter", "gatherv", "scan"):
            keys = {"platform": "hdr", "ranks": 12, "ranks_per_node": 4}
            call = {"collective": collective, "size": "64KiB"}
            with self.subTest(collective):
                self.assert_close(*self.times({**keys, "workload": {"steps": [call]}}),
                                  *self.times({**keys, **call}))

    def test_an_overlapped_call_hides_behind_computation(self):
        (row,) = self.rows(make_study([{**ALLREDUCE, "overlap": True}, {"compute": "1ms"}], repeat=3))
        self.assert_close(row["time_s"], 3e-3)
        self.assert_close(row["breakdown"]["overlapped_communication_s"], 3 * ALLREDUCE_TIME)

    def test_overlapped_calls_share_the_links(self):
        overlapped = {**ALLREDUCE, "overlap": True}
        self.assert_close(*self.times(make_study([overlapped, overlapped, {"wait": True}])),
                          2 * (LATENCY + 2 * 8000 / RATE))

    def test_groups_are_swept_and_must_divide_the_ranks(self):
        pairs, triples, whole = self.rows(make_study([{**ALLREDUCE, "group": {"size": [2, 3, 4]}}]))
        self.assert_close(pairs["time_s"], MESSAGE_TIME)
        self.assertEqual(triples["verdict"], "not_applicable")
        self.assert_close(whole["time_s"], ALLREDUCE_TIME)

    def test_a_halo_sends_to_both_neighbours_in_each_dimension(self):
        (row,) = self.rows(make_study([{"halo": "100kB", "dimensions": 2}], ranks=9))
        self.assertEqual(row["messages"], 9 * 4)
        self.assert_close(row["time_s"], LATENCY + 4 * 100e3 / RATE)

    def test_what_ifs_change_the_computation(self):
        steps = [{"compute": "1ms"}, ALLREDUCE]
        for workload, keys, expected in (
                ({"compute_scale": 0.5}, {}, 0.5e-3), ({"straggler": {"rank": 2, "factor": 3}}, {}, 3e-3),
                ({}, {"arrivals": {"distribution": "straggler", "delay": "1ms"}}, 2e-3)):
            (row,) = self.rows(make_study(steps, workload=workload, **keys))
            self.assert_close(row["time_s"], expected + ALLREDUCE_TIME)
            self.assert_close(row["breakdown"]["ideal_network_s"], expected)
        (paused,) = self.times(make_study([{"compute": "900ms"}], noise={"period": "1ms", "pause": "100us"}))
        self.assertAlmostEqual(paused, 1, delta=2e-4)

    def test_jobs_side_by_side_share_a_node_link(self):
        job = {"ranks": 2, "steps": [{"collective": "bcast", "size": "1MB"}]}
        (row,) = self.rows({"platform": {**STAR, "hosts": 2}, "algorithm": "binomial",
                            "placement": {"hosts": [0, 1, 0, 1]}, "workload": {"jobs": [job, job]}})
        self.assertEqual(len(row["communicator_ends_s"]), 2)
        for end in row["communicator_ends_s"]:
            self.assert_close(end, LATENCY + 2e6 / RATE)

    def test_each_collective_can_have_its_own_algorithm(self):
        study = make_study([ALLREDUCE, {"collective": "bcast", "size": 8}],
                           algorithm={"allreduce": ["ring", "rabenseifner"], "bcast": "binomial"})
        served = [[total["served_by"] for total in row["breakdown"]["calls"]] for row in self.rows(study)]
        self.assertEqual(served, [["binomial", "ring"], ["binomial", "rabenseifner"]])

    def test_a_chain_is_set_up_once_for_each_communicator(self):
        keys = {"platform": {"preset": "hdr", "sharp": "quantum"}, "ranks": 8, "chain": ["sharp", "auto"]}
        (row,) = self.rows({**keys, "workload": {"steps": [ALLREDUCE], "repeat": 5}})
        self.assertEqual(row["breakdown"]["calls"][0]["served_by"], "sharp")
        self.assertAlmostEqual(row["time_s"] / self.times({**keys, **ALLREDUCE, "calls": 5})[0], 1, delta=1e-6)
        overlapped = [{**ALLREDUCE, "overlap": True}] * 3
        self.assertEqual(self.rows({**keys, "workload": {"steps": overlapped}})[0]["verdict"], "passed")

    def test_loggops_times_a_single_call(self):
        study = scenario(platform={"loggops": {"latency": "1us", "overhead": "2us", "gap_per_byte": "1ns"}},
                         model="loggops", ranks=2, collective="bcast", algorithm="binomial", size=1001)
        self.assert_close(*self.times(study), 6e-6)

    def test_the_timeline_names_each_operation(self):
        self.run_study(make_study([{"compute": "1ms"}, ALLREDUCE]), "--timeline", "timeline.json")
        names = [event["name"] for event in json.loads(self.read("timeline.json"))["traceEvents"]
                 if event["ph"] == "X"]
        self.assertEqual(sorted(names), ["allreduce of 8 kB on 4 ranks"] * 4 + ["compute"] * 4)

    def test_tune_writes_rules_for_the_calls_of_a_workload(self):
        steps = [{"collective": "allreduce", "size": "4MiB", "group": {"size": 8, "stride": 2}}, {"compute": "1ms"}]
        workload = {"platform": "hdr", "ranks": 16, "workload": {"steps": steps, "repeat": 10 ** 6}}
        call = {"platform": "hdr", "ranks": 8, "placement": list(range(0, 16, 2)), "collective": "allreduce",
                "size": "4MiB"}
        of_workload, of_call = (self.collsim("tune", self.write("study.json", study), "--format", "openmpi",
                                             "--output", "rules").stdout for study in (workload, call))
        self.assertRegex(of_workload, r"allreduce +8 +4 MiB")
        self.assertEqual(of_workload, of_call)

    def test_bad_input_names_its_key(self):
        for study, *pieces in (
                (make_study([{"compte": "1ms"}]), "/workload/steps/0/compte", '"compute"'),
                (make_study([{**ALLREDUCE, "size": 7}]), "/workload/steps/0/size"),
                (make_study([]), "/workload/steps"),
                (make_study([ALLREDUCE], size=8), "/size"),
                (make_study([ALLREDUCE], collective="bcast"), "not both"),
                (make_study([ALLREDUCE], algorithm="rnig"), '"ring"'),
                (make_study([ALLREDUCE], workload={"straggler": {"rank": 4, "factor": 2}}), "0 to 3")):
            with self.subTest(pieces):
                self.assert_refused(study, *pieces)
        self.assertIn("workload", self.run_study(make_study([ALLREDUCE]), "--backend", "mpi", status=2).stderr)


MODEL = {"layers": 4, "hidden": 256, "sequence": 128, "global_batch": 8, "teraflops": 1, "efficiency": 0.5}
# Forward and backward, for one layer and one sequence.
LAYER_TIME = 3 * 128 * (24 * 256 ** 2 + 4 * 128 * 256) / 0.5e12


def make_training(ranks, workload=None, **model):
    return {"platform": STAR, "ranks": ranks, "algorithm": "ring",
            "workload": {"transformer": {**MODEL, **model}, **(workload or {})}}


class Transformer(CommandTest):
    def get_totals(self, study):
        (row,) = self.rows(study)
        return {total["call"]: (total["count"], total["bytes"]) for total in row["breakdown"]["calls"]}

    def test_the_pipeline_bubble_is_that_of_1f1b(self):
        (row,) = self.rows(make_training(4, pipeline_parallel=4))
        self.assert_close(row["breakdown"]["compute_s"], 8 * LAYER_TIME)
        self.assert_close(row["breakdown"]["ideal_network_s"], (8 + 4 - 1) * LAYER_TIME)

    def test_each_parallelism_moves_its_volume(self):
        activation, weights = 128 * 256 * 2, 12 * 256 ** 2 * 2
        self.assertEqual(self.get_totals(make_training(2, tensor_parallel=2)),
                         {"allreduce": (2 * 8 * 4 * 4, 2 * 8 * 4 * 4 * activation)})
        self.assertEqual(self.get_totals(make_training(2)), {"allreduce": (2 * 4, 2 * 4 * weights)})
        self.assertEqual(self.get_totals(make_training(2, fully_sharded=True)),
                         {"allgather": (64, 32 * weights), "reduce_scatter_block": (32, 16 * weights)})
        self.assertEqual(self.get_totals(make_training(2, expert_parallel=2))["alltoall"],
                         (128, 64 * activation))

    def test_overlapping_the_gradients_saves_time(self):
        overlapped, serial = self.times(make_training(4, overlap_gradients=[True, False]))
        self.assertLess(overlapped, 0.9 * serial)

    def test_reused_call_times_agree_and_are_declared(self):
        exact, reused = self.rows(make_training(8, {"reuse_call_times": [False, True]}, tensor_parallel=2,
                                                pipeline_parallel=2, overlap_gradients=False))
        self.assertNotIn("approximation", exact)
        self.assertIn("4 of 8 ranks", reused["approximation"])
        self.assertAlmostEqual(reused["time_s"] / exact["time_s"], 1, delta=0.02)

    def test_a_split_that_does_not_fit_is_not_applicable(self):
        for model, reason in (({"tensor_parallel": 3}, "ranks (4)"), ({"micro_batch": 4}, "global_batch"),
                              ({"data_parallel": 2}, "does not make 4"), ({"memory": "10MB"}, "memory")):
            rows = self.rows(make_training(4, **model) | {"variants": {"given": {}, "fits": {"workload": {
                "transformer": dict.fromkeys(model)}}}})
            self.assertEqual([row["verdict"] for row in rows], ["not_applicable", "passed"])
            self.assertIn(reason, rows[0]["reason"])
