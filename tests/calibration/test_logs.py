"""The columns and header lines that change what a benchmark's rows mean."""

import json

from harness import scenario
from reading import LATENCY, LATENCY_ROWS, ReadingTest

IMB_HEADING = "#bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n"
IMB_PING_PONG = "#bytes #repetitions t[usec] Mbytes/sec\n1000 100 2.00 500.00\n"
NCCL_HEADING = "# size count type redop root time algbw busbw #wrong time algbw busbw #wrong\n"


def make_osu(title, heading="Size  Avg Latency(us)", rows="64  3.00\n", header=""):
    return f"\n# OSU {title} Test v7.5\n{header}# Datatype: MPI_INT.\n# {heading}\n{rows}"


def make_imb(name, processes="#processes = 4", table=IMB_HEADING + "64 100 3.00 5.00 4.00\n", version="2021.8", options=""):
    return (f"#    Intel(R) MPI Benchmarks {version}, MPI-1 part\n# Calling sequence was:\n\n# IMB-MPI1 {options}\n\n"
            f"# Minimum message length in bytes:   0\n#-----\n# Benchmarking {name}\n# {processes}\n#-----\n{table}")


def make_nccl(name, call, ranks=4, factor=1.0, groups=1, wrong=0, header=""):
    """`call` is the count, type, op and root of a call of 4,000,000 bytes that takes 100 us."""
    devices = "".join(f"#  Rank {rank} Group {rank % groups} Pid 9 on n{rank // 2} device 0 [0x1] X\n"
                      for rank in range(ranks))
    times = f" 100.0 40.00 {40 * factor:.2f} {wrong}"
    return ((f"# Collective test starting: {name}_perf\n" if name else "") + header + devices + NCCL_HEADING +
            f"4000000 {call}{times}{times}\n")


class Logs(ReadingTest):
    def assert_left_out(self, table, reason, *words):
        self.assertEqual(self.read_rows(LATENCY + table, "--ranks", "4", *words), LATENCY_ROWS)
        self.assertRegex(self.text, f"Left out .*{reason}")

    def test_an_osu_table_that_times_something_else_is_left_out_with_its_reason(self):
        pairs = "MPI Multiple Bandwidth / Message Rate"
        for table, reason in (
                (make_osu("MPI Broadcast Persistent Latency"), "persistent"),
                (make_osu("MPI Latency Persistent"), "persistent"),
                (make_osu("MPI Non-blocking Gather Latency", "Size Overall(us) Compute(us)", "8 3.0 1.0\n"), "non-blocking"),
                (make_osu("MPI Neighborhood Allgather Latency"), "neighborhood"),
                (make_osu("UPC Reduce Latency"), "upc"),
                (make_osu("MPI Gather Latency", "Size Avg Latency(us) Transmit Size", "64 3.00 32\n"), "derived datatype"),
                (make_osu("MPI Gather Latency", "Size Avg Latency(ms)"), "unknown column"),
                (make_osu("MPI Gather Latency", "Size Avg Latency(us) Validation", "64 3.00 Fail\n"), "line 9.*audit"),
                (make_osu("MPI Gather Latency", "Size Avg Latency(us) Min Latency(us) Max Latency(us)", "8 9 1 2\n"), "average"),
                (make_osu("MPI-CUDA Latency", header="# Send Buffer on HOST (H) and Receive Buffer on DEVICE (D)\n"), "device"),
                (make_osu(pairs, "1 2 4", "8 1.0 2.0 3.0\n", "# [ pairs: 1 ] [ window size: varied ]\n"), "varied"),
                (make_osu(pairs, "Size MB/s Messages/s", "8 8.00 5.00\n", "# [ pairs: 1 ] [ window size: 64 ]\n"), "contradicts"),
                (make_osu("MPI Gather Latency", rows="8 1.00\n16\n"), "line 10.*cut short"),
                (make_osu("MPI Gather Latency", rows="8 1.00\n16 1"), "line 10.*cut short"),
                (make_osu("MPI Gather Latency", rows="8 1.00\n4 1.00\n"), "start again"),
                ("# Size  Bandwidth (MB/s)\n8  9.0\n", "its own title")):
            with self.subTest(table):
                self.assert_left_out(table, reason)

    def test_osu_columns_are_found_by_their_headings(self):
        heading = "Size Avg Latency(us) Min Latency(us) Max Latency(us) Iterations Validation P50 Tail Lat(us)"
        log = make_osu("MPI Reduce_scatter Latency", heading, "64 3.00 2.00 4.00 100 Pass 9.00\n", "# Something new\n")
        self.assertEqual(self.read_rows(log, "--ranks", "4"), [("reduce_scatter", "auto", 4, 1, 16, 4)])
        self.assertIn('unknown header line "# something new"', self.text)

    def test_osu_pairs_share_a_node_only_if_the_options_describe_their_job(self):
        for words, layout in ((("--ranks", "2", "--ranks-per-node", "2"), (2, 2)),
                              (("--ranks", "16", "--ranks-per-node", "8"), (2, 1))):
            self.assertEqual(self.read_rows(LATENCY, *words)[0][2:4], layout)
        self.assertIn("taken to be between two nodes", self.text)
        self.assertEqual(self.read_rows(make_osu("MPI Multi Latency"), "--ranks", "6", "--ranks-per-node", "3"),
                         [("ping-pong", "", 6, 3, 64, 3)])

    def test_a_file_with_no_usable_table_does_not_refuse_the_others(self):
        self.write("persistent", make_osu("MPI Broadcast Persistent Latency"))
        self.assertEqual(self.read_rows(LATENCY, "persistent"), LATENCY_ROWS)
        self.assert_one_message(self.collsim("calibrate", "persistent", status=2), "persistent latency")

    def test_the_imb_version_decides_whether_reduce_scatter_is_divided(self):
        for version, size in (("4.1", 16), ("2018 Update 1", 16), ("2019", 16), ("2019 Update 1", 64), ("2021.3", 64)):
            with self.subTest(version):
                self.assertEqual(self.read_rows(make_imb("Reduce_scatter", version=version))[0][4], size)
        self.assert_left_out(make_imb("Reduce_scatter").partition("\n")[2], "banner")

    def test_the_ranks_of_an_imb_table_give_its_nodes(self):
        idle = "\n# ( 6 additional processes waiting in MPI_Barrier)"
        groups = "( 2 groups of 2 processes each running simultaneous )\n# Group 0: {} {}\n# Group 1: {} {}"
        for name, processes, layout in (
                ("PingPong", "#processes = 2" + idle, (2, 2)),
                ("PingPong", "#processes = 2; rank order (rowwise):\n# 0 4" + idle, (2, 1)),
                ("Multi-PingPong", groups.format(0, 4, 1, 5), (4, 2)),
                ("Multi-PingPong", groups.format(0, 1, 2, 3), (4, 4))):
            with self.subTest(processes):
                rows = self.read_rows(make_imb(name, processes, IMB_PING_PONG), "--ranks-per-node", "4")
                self.assertEqual(rows, [("ping-pong", "", *layout, 1000, 2)])
        by_group = "Group " + IMB_HEADING + "0 64 100 3.00 5.00 4.00\n1 64 100 3.00 6.00 4.00\n"
        self.assertEqual(self.read_rows(make_imb("Multi-Gather", groups.format(0, 1, 2, 3), by_group)),
                         [("gather", "auto", 2, 1, 64, 5), ("gather", "auto", 2, 1, 64, 6)])
        cyclic = make_imb("Gather", "#processes = 4; rank order (rowwise):\n# 0 2\n#\n# 1 3")
        self.assertEqual(self.read_rows(cyclic), [("gather", "auto", 4, 1, 64, 5)])
        self.assert_left_out(cyclic, "equal blocks", "--ranks-per-node", "2")
        self.assert_left_out(make_imb("Multi-Gather", groups.format(0, 2, 1, 3)), "same nodes", "--ranks-per-node", "2")

    def test_imb_options_that_change_the_times_leave_the_table_out(self):
        for table, reason in (
                (make_imb("Bcast", options="-npmin 4 -sync off"), "-sync off"),
                (make_imb("Allgather", options="-contig_type\n#   resize_vec"), "packing"),
                (make_imb("Allgather", table=IMB_HEADING[:-1] + " defects\n8 1 1 1 1 0\n"), "-DCHECK"),
                (make_imb("Allgather", table=IMB_HEADING + "8 time-out.; Time limit is over\n"), "time-out"),
                (make_imb("PingPong", "#processes = 2", IMB_PING_PONG.replace("500", "900")), "contradicts")):
            with self.subTest(table):
                self.assert_left_out(table, reason)

    def test_nccl_groups_give_the_ranks_of_one_call(self):
        log = make_nccl("reduce_scatter", "250000 float sum -1", ranks=8, groups=2, factor=0.75)
        self.assertEqual(self.read_rows(log), [("reduce_scatter", "auto", 4, 1, 1000000, 100)])
        self.assertIn("2 groups of 4 ranks", self.text)

    def test_the_columns_identify_an_unnamed_nccl_collective(self):
        for call, factor, words, expected in (
                ("1000000 float sum -1", 1.5, (), "allreduce"), ("1000000 float sum 0", 1, (), "reduce"),
                ("1000000 float none 0", 1, (), "bcast"), ("250000 float sum -1", 0.75, (), "reduce_scatter"),
                ("250000 float -1", 0.75, ("--collective", "alltoall"), "alltoall")):
            with self.subTest(expected):
                self.assertEqual(self.read_rows(make_nccl("", call, factor=factor), *words)[0][0], expected)
        self.assert_log_refused(make_nccl("", "250000 float none 0", factor=0.75), "gather and scatter", "--collective")
        self.assert_log_refused(make_nccl("", "1000000 float sum -1"), "fit none")

    def test_an_nccl_table_that_contradicts_itself_or_times_something_else_is_left_out(self):
        call = "1000000 float none 0"
        for table, reason in (
                (make_nccl("broadcast", call, wrong=3), "wrong elements"),
                (make_nccl("broadcast", call) + "# Out of bounds values : 2 FAILED\n", "FAILED"),
                (make_nccl("all_gather", call), "contradicts allgather"),
                (make_nccl("sendrecv", call), "sendrecv"),
                (make_nccl("broadcast", call, header="# nThread 1 iters: 20 agg iters: 8 graph: 0\n"), "-m"),
                (make_nccl("broadcast", call).replace(" time", " cputime"), "-C"),
                (make_nccl("broadcast", call).replace("Rank 2", "Rank 3"), "lacks rank 2")):
            with self.subTest(table):
                self.assert_left_out(table, reason)

    def test_a_csv_column_is_used_named_or_refused(self):
        table = "collective,{},nodes,bytes,time_ms\nallreduce,ring,4,64,0.5\n"
        self.assertEqual(self.read_rows(table.format("notes")), [("allreduce", "auto", 4, 1, 64, 500)])
        self.assertIn("ignored the column notes", self.text)
        for column, expected in (("algo", "algorithm"), ("Algoritm", "algorithm"), ("tasks per node", "ppn")):
            self.assert_log_refused(table.format(column), "line 1", f'did you mean "{expected}"')
        self.assert_log_refused("collective,ranks,nodes,ppn,bytes,time_us\nbcast,8,2,2,8,1\n", "line 2", "4 nodes, not 2")

    def test_our_own_results_keep_what_was_not_swept(self):
        study = scenario(collective="bcast", algorithm={"name": "knomial", "radix": 3}, ranks=4, ranks_per_node=2,
                         platform="hdr", variants={"plain": {}, "late": {"arrivals": [0, 0, 0, "1ms"]}})
        results = json.loads(self.run_study(study, "--json", "-", "--csv", "out.csv").stdout)
        expected = [("bcast", "knomial(radix=3,segment=0)", 4, 2, 8000, round(results["results"][0]["time_s"] * 1e6, 4))]
        older = {**results, "results": [{key: value for key, value in row.items() if key not in ("ranks_per_node", "conditions")}
                                        for row in results["results"]]}
        for contents in (results, older, self.read("out.csv")):
            self.assertEqual(self.read_rows(contents), expected)
            self.assertIn("the scenario sets arrivals", self.text)

    def test_a_study_beside_measurements_names_what_was_left_out(self):
        self.write("log", make_osu("MPI Allreduce Latency", "Size Avg Latency(us) Validation",
                                   "8000 9.00 Pass\n16000 9.00 Fail\n"))
        self.assertIn("failed validation", self.run_study(scenario(algorithm="auto"), "--measured", "log").stdout)
