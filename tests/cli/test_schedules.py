"""MSCCL schedules as plug-ins, and collsim schedule."""

import json
import re

from harness import LATENCY, RATE, CommandTest, scenario


def step(index, kind, source="i0", target="i0", count=1, dependency=(-1, -1), signals=0):
    return (f'<step s="{index}" type="{kind}" srcbuf="{source[0]}" srcoff="{source[1:]}" dstbuf="{target[0]}" '
            f'dstoff="{target[1:]}" cnt="{count}" depid="{dependency[0]}" deps="{dependency[1]}" hasdep="{signals}"/>')


def exchange_allreduce(gpu_count=2):
    """Each GPU sends its vector to all others, and adds theirs to its own. A step is one line."""
    lines = [f'<algo name="x" proto="LL" nchannels="1" nchunksperloop="1" ngpus="{gpu_count}" coll="allreduce" inplace="1">']
    for gpu in range(gpu_count):
        peers = [peer for peer in range(gpu_count) if peer != gpu]
        lines.append(f'<gpu id="{gpu}" i_chunks="1" o_chunks="0" s_chunks="{len(peers)}">')
        for index, peer in enumerate(peers):
            lines += [f'<tb id="{index}" send="{peer}" recv="{peer}" chan="0">', step(0, "s"),
                      step(1, "r", target=f"s{index}", signals=1), "</tb>"]
        waits = [step(index, "nop", dependency=(index, 1)) for index in range(len(peers) - 1)]
        sums = [step(len(waits) + index, "re", source=f"s{index}",
                     dependency=(len(waits), 1) if index == 0 else (-1, -1)) for index in range(len(peers))]
        lines += [f'<tb id="{len(peers)}" send="-1" recv="-1" chan="0">', *waits, *sums, "</tb>", "</gpu>"]
    return "\n".join([*lines, "</algo>\n"])


class MscclPlugins(CommandTest):
    def find_faults(self, text):
        report = self.collsim("verify", "--plugin", self.write("pairs.xml", text), "--json", "-", status=1).stdout
        return json.loads(report)["findings"]

    def test_a_schedule_passes_and_takes_one_message_time(self):
        path = self.write("My-Pairs.xml", exchange_allreduce())
        self.collsim("verify", "--plugin", path, "allreduce/my_pairs")
        self.collsim("verify", "--plugin", path, "--backend", "smpi", "--ranks", "2")
        time, = self.times(scenario(ranks=2, algorithm="my_pairs"), "--plugin", path)
        self.assert_close(time, LATENCY + 8000 / RATE)

    def test_sums_that_are_bracketed_differently_are_a_finding(self):
        self.assertEqual({finding["kind"] for finding in self.find_faults(exchange_allreduce(3))}, {"ranks_differ"})

    def test_a_fault_names_its_gpu_block_step_and_line(self):
        faults = [('depid="0" deps="1"', 'depid="-1" deps="-1"', "branch_race", "pairs.xml:[458] .gpu 0, tb [01], step [01]"),
                  ('hasdep="1"', 'hasdep="0"', "deadlock", "pairs.xml:8 .gpu 0, tb 1, step 0"),
                  ('type="re"', 'type="cpy"', "missing_contribution", "pairs.xml:8 .gpu 0, tb 1, step 0"),
                  ('cnt="1"', 'cnt="0"', "size_mismatch", "pairs.xml:14 .gpu 1, tb 0, step 1")]
        for old, new, kind, source in faults:
            with self.subTest(kind):
                finding = self.find_faults(exchange_allreduce().replace(old, new, 1))[0]
                self.assertEqual(finding["kind"], kind)
                self.assertRegex(finding["source"], source)

    def test_a_damaged_schedule_is_refused_with_its_line(self):
        damages = [('type="re"', 'type="add"', 8), ('srcoff="0"', 'srcoff="1"', 4), ('send="1"', 'send="0"', 3),
                   (' cnt="1"', "", 4), ('deps="1"', 'deps="2"', 8), ('ngpus="2"', 'ngpus="3"', 1),
                   ('s="1" type', 's="0" type', 5), ('dstoff="0"', 'dstoff="0', 4)]
        for old, new, line in damages:
            with self.subTest(new):
                path = self.write("damaged.xml", exchange_allreduce().replace(old, new, 1))
                self.assertIn(f"damaged.xml:{line}:", self.collsim("list", "--plugin", path, status=2).stderr)


class ScheduleCommand(CommandTest):
    RING = "allgather/ring ranks=3 count=4 type=byte"

    def test_text_lists_each_ranks_steps_with_their_lines(self):
        text = self.collsim("schedule", "--case", self.RING).stdout
        self.assertEqual(re.findall(r"^rank (\d)", text, re.MULTILINE), ["0", "1", "2"])
        self.assertEqual(re.findall(r"send (\S+) to 1 +\S+\.cpp:\d+", text), ["output[0..4)", "output[8..12)"])

    def test_goal_orders_a_forwarded_block_after_its_receive(self):
        first_rank = self.collsim("schedule", "--case", self.RING, "--format", "goal").stdout.split("}")[0]
        self.assertIn("l1: recv 4b from 2 tag 0\nl2: send 4b to 1 tag 0\nl2 irequires l1\n", first_rank)
        self.assertIn("l3 requires l1\n", first_rank)

    def test_the_page_has_each_message_and_the_traffic_matrix(self):
        self.collsim("schedule", "--case", self.RING, "--format", "html", "--output", "ring.html")
        self.assertEqual(self.read("ring.html").count("<circle"), 6)
        self.assertEqual(re.findall(r"<td[^>]*>(\d*)", self.read("ring.html")), ["", "8", "", "", "", "8", "8", "", ""])

    def test_an_exported_algorithm_passes_when_it_is_read_back(self):
        cases = ["allreduce/ring ranks=5 count=7", "allreduce/recursive_doubling ranks=6 count=1 in_place=yes",
                 "allgather/bruck ranks=5 count=1 in_place=yes", "alltoall/bruck ranks=5 count=1",
                 "reduce_scatter_block/ring ranks=3 count=1", "bcast/binomial ranks=5 count=1 root=2",
                 "reduce/binomial ranks=5 count=1 root=1", "gather/binomial ranks=5 count=1 root=3",
                 "scatter/binomial ranks=5 count=1 root=3", "allreduce/double_binary_tree ranks=5 count=4"]
        for case in cases:
            with self.subTest(case):
                self.collsim("schedule", "--case", case + (" type=int32 op=sum" if "reduce" in case else ""),
                             "--format", "msccl", "--output", "exported.xml")
                self.collsim("verify", "--plugin", "exported.xml", "--ranks", re.search(r"ranks=(\d+)", case)[1])

    def test_a_collective_that_msccl_lacks_is_refused(self):
        done = self.collsim("schedule", "--case", "barrier/dissemination ranks=2", "--format", "msccl", status=2)
        self.assert_one_message(done, "MSCCL has no barrier")
