"""What `collsim tune` chooses, writes and refuses."""

import json
import re

from harness import STAR
from tuning import EVERYTHING, MPICH_LIBRARY, TuneTest, name_in

LARGE = {"ranks": 6, "collective": "allreduce", "size": "3MiB"}


class Choices(TuneTest):
    def test_a_chain_gives_the_gain_that_is_predicted(self):
        keys = {"ranks": [6, 16], "collective": ["bcast", "allreduce"], "size": ["64B", "256KiB"]}
        rows = self.table("collsim", **keys)
        chain = json.loads(self.read("rules.json"))["chain"]
        usual = self.rows({"platform": STAR, **keys})
        tuned = self.times({"platform": STAR, **keys, "chain": chain})
        gains = {(old["collective"], old["ranks"], old["size"]): old["time_s"] / new
                 for old, new in zip(usual, tuned, strict=True)}
        self.assertGreater(max(gains.values()), 1.1)
        for row in rows:
            self.assertAlmostEqual(gains[row[:3]], row.gain, delta=0.006, msg=row)

    def test_a_rule_that_cannot_be_guarded_needs_a_declaration(self):
        self.assertIn("--assume commutative, if every op commutes", self.tune("openmpi", **LARGE).stdout)
        self.assertNotIn("ring", self.read("rules.json"))
        for half in ("commutative", "same-types"):
            self.tune("openmpi", "--assume", half, **LARGE)
            self.assertNotIn("ring", self.read("rules.json"))
        [row] = self.table("openmpi", "--assume", "commutative,same-types", **LARGE)
        self.assertIn("ring", row.rule)
        self.assertIn("ring", self.read("rules.json"))

    def test_mpich_s_allgatherv_ring_needs_the_same_types(self):
        def rule(*words):
            return self.table("mpich", "--base", MPICH_LIBRARY, *words, platform="hdr", ranks=3,
                              collective="allgatherv", size="4KiB")[0].rule

        self.assertEqual((rule(), rule("--assume", "same-types")), (None, "ring"))

    def test_no_size_rule_rests_on_ignored_arguments(self):
        keys = {"ranks": 5, "collective": ["scatter", "gather"], "size": ["64B", "256KiB"]}
        self.assertIn("--assume send-arguments", self.tune("openmpi", **keys).stdout)
        self.assertEqual(self.read("rules.json"), "0 # collectives\n")

    def test_a_collective_that_cannot_be_tuned_is_named(self):
        done = self.tune("openmpi", ranks=4, collective="scan", size=64)
        self.assertIn("scan is left out", done.stdout)

    def test_an_unknown_default_gives_no_gain(self):
        done = self.tune("openmpi-json", *EVERYTHING, **LARGE)
        self.assertIn("no gain is predicted", done.stdout)
        self.assertNotIn("Predicted gain", done.stdout)

    def test_a_library_s_algorithm_is_timed_as_it_really_runs(self):
        def default(*words, **keys):
            [row] = self.table(*words, **keys)
            return name_in(row.default)

        self.assertEqual(default("openmpi", ranks=64, collective="bcast", size="1MiB"), "knomial_at_once")
        self.assertEqual(default("ucc", ranks=64, collective="bcast", size="1KiB"), "knomial_at_once")
        large = {"collective": "alltoall", "size": "64KiB"}
        self.assertEqual([default("ucc", ranks=ranks, **large) for ranks in (32, 33)],
                         ["linear", "pairwise_shifted"])
        self.assertEqual([default("mpich", "--base", MPICH_LIBRARY, ranks=ranks, **large) for ranks in (8, 9)],
                         ["pairwise_xor", "pairwise_shifted"])

    def test_fresh_buffers_can_cost_a_library_s_algorithm_its_place(self):
        keys = {"ranks": 16, "collective": "reduce_scatter_block", "size": "16KiB"}
        platform = {**STAR, "bandwidth": "10GB/s"}
        rules = [self.table("mpich", "--base", MPICH_LIBRARY, platform={**platform, **costs}, **keys)[0].rule
                 for costs in ({}, {"page_fault_rate": "2GB/s"})]
        self.assertEqual(rules, [None, "pairwise"])

    def test_two_ranks_of_one_node_get_only_unsegmented_rules_for_reductions(self):
        rows = self.table("openmpi", *EVERYTHING, "--no-verify", platform="ndr", ranks=2, ranks_per_node=2,
                          collective=["bcast", "gather", "alltoall", "reduce"], size="2KiB..8MiB x8")
        self.assertEqual([row for row in rows if row.collective != "reduce" and row.rule], [])
        self.assertNotRegex(" ".join(row.rule or "" for row in rows), "segment=[1-9]")

    def test_other_sweeps_are_averaged(self):
        keys = {"ranks": 6, "collective": "bcast", "size": "1MiB"}
        self.assertEqual(self.table("collsim", **keys, seed=[1, 2]), self.table("collsim", **keys))


class Formats(TuneTest):
    def test_open_mpi_json_counts_all_blocks_within_inclusive_bounds(self):
        self.tune("openmpi-json", *EVERYTHING, ranks=[4, 6], collective="alltoall", size="1KiB")
        entries = json.loads(self.read("rules.json"))["collectives"]["alltoall"]
        self.assertEqual([(entry["comm_size_min"], entry["comm_size_max"], rule["msg_size_min"],
                           rule["msg_size_max"]) for entry in entries for rule in entry["rules"]],
                         [(4, 5, 4096, 8191), (6, 11, 6144, 12287)])

    def test_allgatherv_s_size_is_the_total_on_open_mpi_s_main_branch_only(self):
        for form, expected in (("openmpi-6.0", 1024), ("openmpi-json", 4096)):
            self.tune(form, *EVERYTHING, ranks=4, collective="allgatherv", size="1KiB")
            [entry] = json.loads(self.read("rules.json"))["collectives"]["allgatherv"]
            self.assertEqual(entry["rules"][0]["msg_size_min"], expected)

    def test_the_open_mpi_command_turns_han_off(self):
        self.assertRegex(self.tune("openmpi", *EVERYTHING, **LARGE).stdout, r"mpirun --mca coll '?\^han")

    def test_ucc_broadcasts_by_knomial_on_two_ranks(self):
        rows = self.table("ucc", ranks=[2, 3], collective="bcast", size="1MiB")
        self.assertEqual([name_in(row.default) for row in rows], ["knomial_at_once", "scatter_multiplying"])

    def test_ucc_ranges_exclude_their_upper_size(self):
        [row] = self.table("ucc", **LARGE)
        self.assertEqual(name_in(row.default), "radix_rabenseifner")
        self.assertEqual(self.read("rules.json"), "allreduce:3145728-6291456:[6-11]:@ring\n")

    def test_an_mpich_file_names_only_what_the_library_has(self):
        self.tune("mpich", "--base", MPICH_LIBRARY, "--no-verify", platform="hdr", ranks=[2, 3, 8],
                  collective="all", size="8B..1MiB x8")
        library = MPICH_LIBRARY.read_bytes()
        for leaf in set(re.findall(r"algorithm=\w+", self.read("rules.json"))):
            self.assertTrue(leaf.encode() + b"\0" in library, leaf)

    def test_an_mpich_file_is_whole_enough_to_be_a_base(self):
        keys = {"ranks": 3, "collective": "reduce_scatter_block", "size": "32KiB"}
        [row] = self.table("mpich", "--base", MPICH_LIBRARY, **keys)
        self.write("base.json", self.read("rules.json"))
        [again] = self.table("mpich", "--base", "base.json", **keys)
        self.assertEqual((again.default, again.rule), (row.rule, None))


class BadInput(TuneTest):
    def refused(self, piece, *words, **keys):
        self.assert_one_message(self.tune(*words, status=2, **{**LARGE, **keys}), piece)
        self.assertFalse((self.directory / "rules.json").exists())

    def test_each_gets_one_message_and_no_file(self):
        self.refused('did you mean "openmpi"', "opnmpi")
        self.refused('did you mean "commutative"', "openmpi", "--assume", "comutative")
        self.refused("add --base", "mpich")
        self.refused("only --format mpich", "ucc", "--base", "x")
        self.refused("absent.json", "mpich", "--base", "absent.json")
        self.refused("line 1", "mpich", "--base", self.write("broken.json", "{"))
        self.refused("would abort", "mpich", "--base", self.write("part.json", {"collective=bcast": {}}))
        self.refused("MPICH 5.1", "mpich", "--base", self.write("new.json", {"collective=bcast-intra": {}}))
        self.refused("needs --confirm", "openmpi", "--launcher", "srun")
        self.refused("mutually exclusive", "auto", "--confirm")
        self.refused("holds no selection tree", "mpich", "--base", "/bin/sh")
        self.refused('remove "algorithm"', "ucc", algorithm="ring")
        self.refused("blocking calls", "ucc", mode="persistent")

    def test_an_input_is_never_overwritten(self):
        self.write("study.json", {"platform": STAR, **LARGE})
        done = self.collsim("tune", "study.json", "--format", "ucc", "--output", "./study.json", status=2)
        self.assert_one_message(done, "is an input")
