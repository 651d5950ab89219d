"""Workloads from traces: collsim's own, GOAL, SimGrid's and Chakra."""

import gzip
import json
import random
import subprocess

from harness import LATENCY, PROGRAM, RATE, STAR, CommandTest

LARGE = 100_000
LARGE_TIME = LATENCY + LARGE / RATE


class TraceTest(CommandTest):
    def make_study(self, trace_format, path, workload=None, **keys):
        return {"platform": STAR, "workload": {"format": trace_format, "path": path, **(workload or {})}, **keys}

    def assert_constant_memory(self, write_chain, count):
        """`write_chain(count)` returns a study of `count` consecutive computations of 1 us."""
        peaks = []
        for length in (count, 10 * count):
            self.write("study.json", write_chain(length))
            done = subprocess.run(["/usr/bin/time", "-f", "%M", PROGRAM, "run", "study.json", "--json", "-"],
                                  cwd=self.directory, text=True, capture_output=True, check=True)
            self.assert_close(json.loads(done.stdout)["results"][0]["time_s"], length * 1e-6)
            peaks.append(int(done.stderr.split()[-1]))
        self.assertLess(peaks[1] - peaks[0], 2000, "KiB")

    def get_failure(self, study):
        (row,) = self.rows(study, status=1)
        return row["failure"], row["reason"]


class CollsimTrace(TraceTest):
    def write_trace(self, *programs, **keys):
        for rank, program in enumerate(programs):
            lines = [line if line.split()[0].isdigit() or line.startswith(("comm", "intercomm"))
                     else f"0 0 {line}" for line in [*program, "finalize"]]
            self.write(f"trace/rank-{rank}.trace",
                       "\n".join([f"collsim-trace 1 {rank} {len(programs)}", *lines, ""]))
        return self.make_study("collsim", "trace", **keys)

    def test_messages_match_by_tag_and_communicator(self):
        study = self.write_trace(
            ["comm 1 0 1 0", f"isend 0 0 1 5 {LARGE}", f"1000000 7 send 1 0 5 {LARGE}", "wait 0"],
            ["comm 9 0 1 0", f"recv 9 1 5 {LARGE}", f"recv 0 0 5 {LARGE}"])
        (row,) = self.rows(study)
        self.assert_close(row["time_s"], 1e-3 + 2 * LARGE_TIME)
        self.assert_close(row["breakdown"]["recorded_s"], 1000007e-9)

    def test_a_wildcard_matches_the_message_that_it_matched_when_recorded(self):
        study = self.write_trace(
            ["irecv 0 0 -1 -1 8", "wait 0:2:4", "recv 0 1 3 8"], ["send 0 0 3 8"], ["1000000 0 send 0 0 4 8"])
        self.assert_close(*self.times(study), 1e-3 + 2 * (LATENCY + 8 / RATE))

    def test_a_cancelled_receive_takes_no_message(self):
        study = self.write_trace(["irecv 0 0 1 3 8", "cancel 0", "recv 0 1 3 8"], ["send 0 0 3 8"])
        self.assert_close(*self.times(study), LATENCY + 8 / RATE)

    def test_a_synchronous_send_waits_for_its_receive(self):
        for call, expected in (("ssend", 2e-3), ("send", 1e-3)):
            study = self.write_trace([f"{call} 0 1 0 8", "1000000 0 probe 0 1 0"], ["1000000 0 recv 0 0 0 8"],
                                     platform={**STAR, "eager_limit": 1024})
            self.assert_close(*self.times(study), expected)

    def test_a_v_form_gets_the_counts_of_ranks_that_have_not_reached_it(self):
        study = self.write_trace([f"alltoallv - 0 0 byte - 0 0 {LARGE}"],
                                 [f"1000000 0 alltoallv - 0 0 byte - 0 {2 * LARGE} 0"], algorithm="linear")
        (row,) = self.rows(study)
        self.assert_close(row["time_s"], 1e-3 + LATENCY + 2 * LARGE / RATE)
        self.assertEqual(row["breakdown"]["calls"][0]["bytes"], 3 * LARGE // 2)

    def test_collectives_run_on_an_inter_communicator(self):
        study = self.write_trace(["intercomm 1 0 0 1 / 2", "bcast - 1 -3 byte - 0 0"],
                                 ["intercomm 1 0 0 1 / 2", f"bcast - 1 -2 byte - 0 {LARGE}"],
                                 ["intercomm 1 0 2 / 0 1", f"bcast - 1 1 byte - 0 {LARGE}"])
        self.assert_close(*self.times(study), LARGE_TIME)

    def test_a_deadlock_names_who_waits_for_what(self):
        failure, reason = self.get_failure(self.write_trace(["barrier - 0 0 byte - 0 0"], ["recv 0 0 7 8"]))
        self.assertEqual(failure, "deadlock")
        self.assertRegex(reason, r"rank 0 waits in barrier on 2 ranks at \S*rank-0.trace:2, which rank 1 has not "
                                 r"entered; rank 1 waits in receive from rank 0 with tag 7 at \S*rank-1.trace:2")

    def test_collectives_that_differ_are_named(self):
        _, reason = self.get_failure(self.write_trace(["bcast - 0 0 byte - 0 8"], ["bcast - 0 1 byte - 0 8"]))
        self.assertIn("with root 1 at trace/rank-1.trace:2", reason)

    def test_a_damaged_file_is_refused_with_its_line(self):
        for line, problem in (("send 0 2 0 8", "a peer from 0 to 1"), ("wait 4", "request 4"),
                              ("send 3 0 0 8", "communicator 3"), ("sned 0 0 0 8", '"sned"')):
            self.assert_refused(self.write_trace([], [line]), "rank-1.trace:2:", problem)
        self.write("trace/rank-1.trace", "collsim-trace 1 1 2\n0 0 send 0 0 0 8\n")
        self.assert_refused(self.make_study("collsim", "trace"), "rank-1.trace:2:", "truncated")
        self.assert_refused(self.make_study("collsim", "trace", ranks=3), "/ranks", "has 2 ranks")


GOAL = """// A chain through rank 1.
num_ranks 3
rank 0 {
work: calc 5000
out: send 101b to 1 tag 3
out requires work
beside: calc 100 cpu 1
beside irequires out
}
rank 1 {
/* Any source,
   any tag. */
a: recv 101b from -1 tag -1
b: send 1b to 2
b requires a
}
rank 2 {
recv 1b from 1
}
"""


class GoalTrace(TraceTest):
    def write_goal(self, text, **keys):
        return self.make_study("goal", self.write("trace.goal", text), **keys)

    def test_loggops_charges_overheads_latency_and_bytes(self):
        for text in (GOAL, "\ufeff" + GOAL.replace("\n", "\r\n")):
            (row,) = self.rows(self.write_goal(text, model="loggops"))
            received = 5000 + 1500 + 2500 + 1500 + 100 * 6
            for actual, expected in zip(row["breakdown"]["rank_ends_s"], (6500, received + 1500, received + 5500),
                                        strict=True):
                self.assert_close(actual, expected * 1e-9)

    def test_it_runs_on_any_model(self):
        self.assert_close(*self.times(self.write_goal(GOAL)), 5e-6 + 2 * LATENCY + 102 / RATE)

    def test_labels_that_differ_only_in_their_numbers_are_distinct(self):
        labels = ["a1_2", "a2_1", "a01_2", "a1_02", "a12", "a", "a0", "a00", "1a2", "a" + "9" * 30, "a" + "9" * 31]
        lines = [f"{label} : calc 1000 cpu {cpu}" for cpu, label in enumerate(labels)]
        lines += [f"{label} requires {other}" for label, other in zip(labels, labels[1:])]
        self.assert_close(*self.times(self.write_goal("num_ranks 1\nrank 0 {\n" + "\n".join(lines) + "\n}\n")), 11e-6)

    def test_a_graph_larger_than_its_cache_runs_in_any_order_of_lines(self):
        count = 30000
        order = random.Random(1).sample(range(count), count)
        # Operation order[i] follows order[i - 1], and the first 40 also follow order[0].
        lines = [f"l{index}: calc 1000 cpu {index % 7}" for index in range(count)]
        lines += [f"l{label} requires l{other}" for other, label in zip(order, order[1:])]
        lines += [f"l{label} requires l{order[0]}" for label in order[2:40]]
        study = self.write_goal("num_ranks 1\nrank 0 {\n" + "\n".join(lines) + "\n}\n")
        self.assert_close(*self.times(study), count * 1e-6)
        self.environment["TMPDIR"] = "missing"
        self.assert_refused(study, "missing", "TMPDIR")

    def test_memory_does_not_grow_with_the_length(self):
        def write_chain(count):
            lines = (f"step_{index}_0: calc 1000\nstep_{index}_0 requires step_{index - 1}_0\n" for index in range(1, count))
            return self.write_goal("num_ranks 1\nrank 0 {\nstep_0_0: calc 1000\n" + "".join(lines) + "}\n")
        self.assert_constant_memory(write_chain, 20000)

    def test_an_edit_that_keeps_the_size_changes_the_studys_identity(self):
        identities = {json.loads(self.run_study(self.write_goal(text), "--json", "-").stdout)["study"]
                      for text in (GOAL, GOAL.replace("calc 5000", "calc 6000"), GOAL)}
        self.assertEqual(len(identities), 2)

    def test_a_dependency_cycle_is_named(self):
        _, reason = self.get_failure(self.write_goal(GOAL.replace("b requires a", "b requires a\na requires b")))
        self.assertIn("trace.goal:13, as its dependencies form a cycle", reason)

    def test_a_damaged_file_is_refused_with_its_line(self):
        for text, *pieces in ((GOAL[:-2], ":18:", "truncated"), (GOAL[:GOAL.index("rank 2 {")], "rank 2"),
                              (GOAL.replace("to 2", "to 3"), ":14:", "0 to 2"),
                              (GOAL.replace("requires a", "requires z"), ":15:", '"z"')):
            self.assert_refused(self.write_goal(text), *pieces)


class SimgridTrace(TraceTest):
    PROGRAMS = (["init", "compute 2e6", "isend 1 4 12500 0", "wait 0 1 4", "bcast 25000 1 1", "finalize"],
                ["init", "irecv -333 -444 12500 0", "waitall 1", "bcast 25000 1 1", "finalize"])

    def test_a_file_for_each_rank_and_one_shared_file_agree(self):
        files = ["".join(f"{rank} {line}\n" for line in lines) for rank, lines in enumerate(self.PROGRAMS)]
        self.write("index", "".join(self.write(f"ranks/{rank}.txt", text) + "\n" for rank, text in enumerate(files)))
        lines = [text.splitlines(keepends=True) for text in files]
        self.write("shared", "".join(lines[0][:2] + lines[1][:3] + lines[0][2:] + lines[1][3:]))
        for path in ("index", "shared"):
            study = self.make_study("simgrid", path, {"gigaflops": 2}, algorithm="binomial")
            self.assert_close(*self.times(study), 1e-3 + 2 * LARGE_TIME)

    def test_a_trace_without_finalize_is_truncated(self):
        self.assert_refused(self.make_study("simgrid", self.write("trace", "0 init\n0 compute 5\n")),
                            "trace:2:", "truncated")


def encode_varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + encode_varint(number >> 7)


def encode_field(number, value):
    if isinstance(value, int):
        return encode_varint(number << 3) + encode_varint(value)
    data = value.encode() if isinstance(value, str) else value
    return encode_varint(number << 3 | 2) + encode_varint(len(data)) + data


def encode_node(node_id, node_type, after=(), duration=0, **attributes):
    fields = [(1, node_id), (3, node_type), (7, duration), *((5, other) for other in after)]
    fields += [(10, encode_field(1, name) + encode_field(29 if isinstance(value, str) else 9, value))
               for name, value in attributes.items()]
    return b"".join(encode_field(*field) for field in fields)


def encode_trace(*nodes):
    return b"".join(encode_varint(len(record)) + record for record in (encode_field(1, "1.0"), *nodes))


COMPUTE, SEND, RECEIVE, COLLECTIVE = 4, 5, 6, 7


class ChakraTrace(TraceTest):
    def write_ranks(self, compress=False):
        for rank in range(3):
            nodes = [encode_node(1, COMPUTE, duration=1000)]
            if rank < 2:
                nodes.append(encode_node(2, COLLECTIVE, [1], comm_type=2, comm_size=LARGE, pg_name="pair"))
            if rank == 1:
                nodes.append(encode_node(3, SEND, [2], comm_dst=2, comm_size=LARGE))
            if rank == 2:
                nodes += [encode_node(4, COMPUTE, [3], num_ops=10 ** 9),
                          encode_node(3, RECEIVE, comm_src=1, comm_size=LARGE)]
            data = encode_trace(*nodes)
            self.write(f"model.{rank}.et" + ".gz" * compress, gzip.compress(data) if compress else data)
        return self.make_study("chakra", "model", {"groups": self.write("groups.json", {"pair": [0, 1]}),
                                                   "teraflops": 1}, algorithm="ring")

    def test_nodes_follow_their_dependencies(self):
        (row,) = self.rows(self.write_ranks(compress=True))
        self.assert_close(row["time_s"], 2e-3 + 2 * LARGE_TIME)
        totals = {total["name"]: total["value"] for total in row["breakdown"]["trace_totals"]}
        self.assertEqual((totals["nodes"], totals["collective"], totals["data_deps"]), (8, 2, 4))

    def test_memory_does_not_grow_with_the_length(self):
        def write_chain(count):
            nodes = (encode_node(index + 1, COMPUTE, [index] * (index > 0), duration=1) for index in range(count))
            self.write("chain.0.et", encode_trace(*nodes))
            return self.make_study("chakra", "chain")
        self.assert_constant_memory(write_chain, 10000)

    def test_a_receive_may_depend_on_a_send_on_every_rank(self):
        for rank in range(2):
            self.write(f"ring.{rank}.et", encode_trace(encode_node(0, SEND, comm_dst=1 - rank, comm_size=LARGE),
                                                       encode_node(1, RECEIVE, [0], comm_src=1 - rank)))
        self.assert_close(*self.times(self.make_study("chakra", "ring")), LARGE_TIME)

    def test_a_damaged_trace_is_refused_with_its_position(self):
        study = self.write_ranks()
        self.assert_refused(self.make_study("chakra", "model"), "model.0.et: node 2", '"pair"')
        self.write("model.1.et", (self.directory / "model.1.et").read_bytes()[:-3])
        self.assert_refused(study, "model.1.et: byte ", "truncated")
        (self.directory / "model.1.et").unlink()
        self.assert_refused(study, "rank 1 is missing")
