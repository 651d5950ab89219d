"""A wrong algorithm gets no pass, and a verdict says what it covers."""

import json
import resource
import signal

from harness import BUILD, SOURCE, CommandTest, scenario

PLUGIN = BUILD / "tests" / "libverdicts_plugin.so"


def limit_resources():
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def read_source_line(finding):
    name, line = finding["source"].rsplit(":", 1)
    assert name.endswith("verdicts_plugin.cpp"), name
    return (SOURCE / "tests/cli/verdicts_plugin.cpp").read_text().splitlines()[int(line) - 1]


class VerifyTest(CommandTest):
    def verify(self, *words, status=1):
        return json.loads(self.collsim("verify", "--plugin", PLUGIN, "--json", "-", *words, status=status).stdout)

    def get_finding(self, algorithm, *words):
        (finding,) = self.verify("--case", f"bcast/{algorithm} ranks=3 root=1 count=2", *words)["findings"]
        return finding


class Matrix(VerifyTest):
    def test_an_algorithm_that_is_wrong_in_one_corner_fails_on_its_smallest_case(self):
        for name, expected in [("signed_length", "ranks=7 count=536870912 type=int32"),
                               ("signed_total", "ranks="), ("size_window", "ranks=6 count=65536 type=int32"),
                               ("past_64_ranks", "ranks=65 "), ("past_128_ranks", "ranks=129 "),
                               ("full_nodes", "nodes=0,0,0"), ("middling_width", "(width=11) ranks=13 "),
                               ("exact_ranks", "ranks=77 "), ("whole_pages", "ranks=7 ")]:
            with self.subTest(name):
                (finding,) = self.verify(f"bcast/{name}")["findings"]
                self.assertEqual(finding["kind"], "uninitialised_data")
                self.assertIn(expected, finding["case"])

    def test_an_algorithm_without_a_case_fails_the_command_beside_one_that_passes(self):
        for words in (["bcast/impossible"], ["bcast/exact_ranks", "--ranks", "2..4"]):
            report = self.verify("bcast/linear", *words)
            verdicts = {entry["name"]: entry for entry in report["algorithms"] if entry["communicator"] == "intra"}
            self.assertEqual(verdicts.pop("linear")["verdict"], "passed")
            (other,) = verdicts.values()
            self.assertEqual(other["verdict"], "failed")
            self.assertIn("no case", other["note"])

    def test_parameters_in_the_wrong_order_are_refused_at_load_time(self):
        done = self.collsim("verify", "--plugin", BUILD / "tests" / "libmisdeclared_plugin.so", status=2)
        self.assert_one_message(done, '"segment" as parameter 1', "Bytes", "int")


class Globals(VerifyTest):
    def test_a_write_is_a_finding_with_its_line(self):
        finding = self.get_finding("global")
        self.assertEqual(finding["kind"], "shared_state")
        self.assertIn("last_root = call.root", read_source_line(finding))
        self.assertEqual(self.get_finding("thread_local")["kind"], "shared_state")

    def test_run_reports_it_too(self):
        (row,) = self.rows(scenario(collective="bcast", algorithm="global"), "--plugin", PLUGIN, status=1)
        self.assertEqual(row["failure"], "shared_state")

    def test_a_static_constant_and_an_allowed_write_pass(self):
        for words in (["bcast/static_table"], ["bcast/thread_local", "--allow-globals"]):
            self.assertEqual(self.verify(*words, "--ranks", "3", status=0)["findings"], [])


class Debugging(VerifyTest):
    def test_a_crash_has_a_backtrace_into_the_plugin(self):
        finding = self.get_finding("crash")
        self.assertIn("null dereference", read_source_line(finding))
        self.assertRegex(finding["message"], "read_neighbor at .*, called from .*crash_in_helper")

    def test_an_endless_loop_has_its_line(self):
        finding = self.get_finding("spin")
        self.assertEqual(finding["kind"], "never_ends")
        self.assertIn("endless loop", read_source_line(finding))

    def test_in_process_gives_the_same_finding_and_dies_of_a_crash_itself(self):
        self.assertEqual(self.get_finding("global", "--in-process"), self.get_finding("global"))
        self.collsim("verify", "--plugin", PLUGIN, "--in-process", "--case", "bcast/crash ranks=2",
                     status=-signal.SIGSEGV, preexec_fn=limit_resources)


class Run(CommandTest):
    def test_an_endless_plugin_is_stopped_without_a_check_in_bounded_memory(self):
        for name in ("send_forever", "post_forever"):
            study = scenario(platform="hdr", collective="bcast", algorithm=name, size=8)
            (row,) = self.rows(study, "--plugin", PLUGIN, "--no-verify", status=1, preexec_fn=limit_resources)
            self.assertEqual(row["failure"], "never_ends")
            self.assertIn("exceeds the limit", row["reason"])

    def test_a_point_too_large_to_check_is_proved_on_fewer_ranks_and_says_so(self):
        study = scenario(ranks=2048, ranks_per_node=4, collective="allgather", algorithm="ring", size=8, model="loggp")
        (row,) = self.rows(study, "--check-memory", "8MiB")
        self.assertEqual((row["verdict"], row["checks"]), ("unchecked", "provenance on 256 ranks"))
        self.assertIn("ring was proved on 256 ranks", row["reason"])

    def test_a_wrong_point_too_large_to_check_fails(self):
        study = scenario(ranks=100_000, collective="bcast", algorithm="past_128_ranks", size=8)
        (row,) = self.rows(study, "--plugin", PLUGIN, "--check-memory", "8MiB", status=1)
        self.assertEqual(row["failure"], "uninitialised_data")
        self.assertIn("ranks of the same shape", row["reason"])

    def test_strided_blocks_are_proved_in_memory_that_follows_the_messages(self):
        for collective, algorithm, ranks, size in [("reduce_scatter_block", "pat", 1500, 32), ("allgather", "pat", 1500, 32),
                                                   ("alltoall", "bruck", 700, 4), ("allreduce", "swing", 900, "1MiB")]:
            with self.subTest(algorithm):
                study = scenario(collective=collective, algorithm=algorithm, ranks=ranks, size=size, model="loggp")
                (row,) = self.rows(study, "--check-memory", "32MiB")
                self.assertEqual(row["verdict"], "passed")


class ChainFaults(CommandTest):
    def run_chain(self, fault, status=0, **changes):
        study = scenario(platform={"preset": "hdr", "sharp": "quantum"}, ranks=8, algorithm=None, size=8,
                         chain=["ucc", "ring"], faults=[fault], **changes)
        return self.rows(study, status=status)[0]

    def test_a_failed_transport_leaves_the_call_to_the_other(self):
        row = self.run_chain("ucc/sharp:init@3")
        self.assertEqual(row["verdict"], "passed")
        self.assertIn("ucp", json.dumps(row["served_by"]) + row.get("how", ""))
        self.assertIn("ucc/sharp", json.dumps(row["declined"]))

    def test_a_fault_in_an_unused_transport_changes_nothing(self):
        self.assertEqual(self.run_chain("ucc/ucp:post")["declined"], [])

    def test_a_fault_on_one_call_delays_only_that_call(self):
        row = self.run_chain("ucc:mid_flight@2#3", calls=5)
        self.assertEqual(row["verdict"], "passed")
        ends = row["call_ends_s"]
        second, third, _, fifth = (later - earlier for earlier, later in zip(ends, ends[1:]))
        self.assertGreater(third, 1.3 * second)
        self.assertAlmostEqual(fifth, second, delta=0.1 * second)

    def test_a_fault_that_cannot_fire_is_refused(self):
        for fault, message in [("ucc/shm:init", "no transport"), ("ucc:creation#2", "only once"), ("ucc:init#0", "from 1")]:
            self.assert_refused(scenario(algorithm=None, chain=["ucc"], faults=[fault]), message)
