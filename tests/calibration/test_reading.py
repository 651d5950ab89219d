"""What calibrate takes from each kind of file, as its --residuals show it."""

from harness import STAR, scenario
from reading import LATENCY, LATENCY_ROWS, ReadingTest

ALLREDUCE = "# OSU MPI Allreduce Latency Test v7.3\n# Datatype: MPI_INT.\n"
NCCL_RANKS = "".join(f"#  Rank  {rank} Group  0 Pid 7 on  gpu{rank // 2} device  0 [0x1b] X\n"
                     for rank in range(4))
TIMINGS = "collective,algorithm,nodes,ppn,bytes,median_us\nallreduce,ring,4,2,64,7.5\n"


class Reading(ReadingTest):
    def test_a_log_reads_the_same_however_it_was_launched_and_saved(self):
        lines = LATENCY.splitlines(keepends=True)
        for contents in (
                LATENCY, LATENCY.replace("\n", "\r\n").encode("utf-16"), LATENCY.replace("    ", "\t"),
                LATENCY.replace("\n", "\r"), LATENCY.replace(" ", "\u00a0"),
                "".join(f"\x1b[1;32m{line[:-1]}\x1b[0m\n" for line in lines),
                "starting the benchmark\n\ufeff" + LATENCY.replace("1024", "\0\0001024"),
                "".join("[1,0]<stdout>:" + line for line in lines),
                "".join(" 0: " + line for line in lines),
                "".join("[0] " + line for line in lines),
                "".join(line + "3 more processes have sent help message\n1700000000\n" for line in lines)):
            with self.subTest(contents):
                self.assertEqual(self.read_rows(contents), LATENCY_ROWS)

    def test_each_table_of_a_file_is_read_by_its_own_title(self):
        rows = self.read_rows(
            LATENCY + "# OSU MPI Bi-Directional Bandwidth Test v5.8\n# Size  Bandwidth (MB/s)\n8  9.0\n"
            "# OSU MPI Multiple Bandwidth / Message Rate Test v5.8\n# [ pairs: 2 ] [ window size: 64 ]\n"
            "# Size  MB/s  Messages/s\n8  64.00  8000000.00\n"
            "# OSU MPI Barrier Latency Test v5.8\n# Avg Latency(us)\n   3.25\n", "--ranks", "4")
        self.assertEqual(rows, LATENCY_ROWS + [("stream", "", 4, 2, 8, 0.25), ("barrier", "auto", 4, 1, 0, 3.25)])
        self.assertIn("Left out 1 row: OSU bi-directional bandwidth", self.text)

    def test_the_slowest_rank_is_taken_where_a_log_has_it(self):
        osu = ALLREDUCE + "# Size  Avg Latency(us)  Min Latency(us)  Max Latency(us)  Iterations\n8  5  4  6  100\n"
        imb = ("# Benchmarking Allreduce\n# #processes = 4\n"
               "  #bytes #repetitions  t_min[usec]  t_max[usec]  t_avg[usec]\n  8  1000  4  6  5\n")
        self.assertEqual(self.read_rows(osu, "--ranks", "4"), [("allreduce", "auto", 4, 1, 8, 6)])
        self.assertEqual(self.read_rows(imb), [("allreduce", "auto", 4, 1, 8, 6)])

    def test_an_nccl_log_gives_its_own_ranks_and_counts_all_blocks(self):
        named = ("# Collective test starting: all_gather_perf\n" + NCCL_RANKS +
                 "#  size  count  type  redop  root  time  algbw  busbw #wrong\n"
                 "   4096  256  float  none  -1  20.0  0.20  0.15  0\n")
        self.assertEqual(self.read_rows(named), [("allgather", "auto", 4, 2, 1024, 20)])
        self.assert_log_refused(named.partition("\n")[2], "line 6", "which collective")

    def test_an_unnamed_nccl_allreduce_is_known_by_its_bus_bandwidth(self):
        log = NCCL_RANKS + "#  size  count  type  redop  time  algbw  busbw\n 4096  1024  float  sum  20  0.20  0.31\n"
        self.assertEqual(self.read_rows(log), [("allreduce", "auto", 4, 2, 4096, 20)])

    def test_a_spreadsheet_may_use_semicolons_and_decimal_commas(self):
        for contents in (TIMINGS, "\ufeff" + TIMINGS.upper().replace(",", ";").replace("7.5", '"7,5"') + ";;;;;\n"):
            self.assertEqual(self.read_rows(contents), [("allreduce", "ring", 8, 2, 64, 7.5)])

    def test_a_spreadsheet_may_have_a_title_and_headings_in_words(self):
        for contents in ("sep=,\nBenchmark,,,,,\nRun of May, second try\n\n" + TIMINGS, "# " + TIMINGS,
                         TIMINGS.replace("median_us", "Median (µs)"), TIMINGS.replace("\n", "\r"),
                         TIMINGS.replace("median_us", "Median (µs)").encode("latin-1"),
                         TIMINGS.replace("4,2,64", "4.0,2.0,64.0")):
            with self.subTest(contents):
                self.assertEqual(self.read_rows(contents), [("allreduce", "ring", 8, 2, 64, 7.5)])

    def test_joined_files_keep_their_own_columns(self):
        rows = self.read_rows(TIMINGS + "\ufeffbytes;ranks;time_us;collective\n16;2;3;bcast\n#16;2;9;bcast\n")
        self.assertEqual(rows, [("allreduce", "ring", 8, 2, 64, 7.5), ("bcast", "auto", 2, 1, 16, 3)])
        self.assertIn("Left out 1 row: a line that starts with #", self.text)

    def test_thousands_may_be_separated_as_in_any_country(self):
        for size, time in (("1,048,576", "1,400.5"), ("1.048.576", "1.400,5"),
                           ("1\u202f048\u202f576", "1\u00a0400,5"), ("1'048'576", "1'400.5")):
            for separator in ",;\t":
                text = f'collective|ranks|bytes|time_us\nbcast|2|"{size}"|"{time}"\n'.replace("|", separator)
                with self.subTest(text):
                    self.assertEqual(self.read_rows(text), [("bcast", "auto", 2, 1, 1048576, 1400.5)])

    def test_one_sided_latency_is_not_a_ping_pong(self):
        self.assertEqual(self.read_rows(LATENCY + LATENCY.replace("MPI", "MPI_Put")), LATENCY_ROWS)
        self.assertIn("Left out 2 rows: OSU mpi_put latency", self.text)

    def test_a_library_s_numbers_and_names_become_ours(self):
        rows = self.read_rows("library,collective,algorithm,ompi_alg_id,nodes,bytes,median_us\n"
                              "openmpi,bcast,tree,5,4,8,1\nmpich,allgather,brucks,,4,8,1\nmpich,bcast,magic,,4,8,1\n"
                              "openmpi,bcast,binomial,6,4,8,1\n")
        self.assertEqual([row[1] for row in rows], ["binary(segment=0)", "bruck(radix=2)", "binomial_at_once(segment=0)"])
        self.assertIn('Left out 1 row: collsim has no match for the bcast "magic"', self.text)

    def test_our_own_results_keep_their_parameters(self):
        study = scenario(collective="bcast", algorithm={"name": "knomial", "radix": 3}, ranks=2)
        self.assertEqual(self.read_rows(self.run_study(study, "--json", "-").stdout),
                         [("bcast", "knomial(radix=3,segment=0)", 2, 1, 8000, 10)])

    def test_our_own_results_of_several_platforms_are_not_pooled(self):
        slow = {**STAR, "latency": "9us"}
        for keys in ({"platform": [STAR, slow]}, {"platform": {**STAR, "latency": [STAR["latency"], "9us"]}},
                     {"variants": {"fast": {}, "slow": {"platform": {"latency": "9us"}}}}):
            for option in ("--json", "--csv"):
                with self.subTest(keys=keys, option=option):
                    study = scenario(collective="bcast", algorithm="binomial", ranks=2, **keys)
                    self.assertEqual(self.read_rows(self.run_study(study, option, "-").stdout),
                                     [("bcast", "binomial(segment=0)", 2, 1, 8000, 10)])
                    self.assertIn("Left out 1 row: the point's platform", self.text)

    def test_what_cannot_be_understood_is_refused_at_its_line(self):
        for contents, *pieces in (
                (LATENCY + "2048\n", "log: line 5", "cut short"),
                (LATENCY + "2048  3,5\n", "log: line 5", "3,5"),
                (LATENCY + "2048  nan\n", "log: line 5"),
                ("8  1.5\n", "log: line 1", "no title"),
                (ALLREDUCE + "# Size  Avg Latency(us)\n8  5\n", "log: line 4", "--ranks"),
                (TIMINGS + "allreduce,ring,4\n", "log: line 3", "3 fields"),
                (TIMINGS + "allreduce,ring,4,2,64,-1\n", "log: line 3", "time"),
                (TIMINGS + "allreduce,ring,2000000000,2,64,1\n", "log: line 3", "65536 ranks"),
                (TIMINGS.replace("median_us", "seconds"), "log: line 2", "median_us"),
                ("system,collective,nodes,bytes,time_us\na,bcast,2,8,1\nb,bcast,2,8,1\n", "line 3", "one system"),
                (TIMINGS.replace("allreduce,ring,4,2", "alltoall,hypercube,3,1"), "log: no row", "power of two"),
                (TIMINGS.replace("7.5", '"1,400"'), "line 2: median_us", "decimals or thousands"),
                (TIMINGS.replace("64", "16.000"), "line 2: bytes", "decimals or thousands"),
                (TIMINGS.replace("64", "6.4"), "line 2: bytes", "whole number"),
                ("collective;ranks;bytes;time_us\nbcast;2;8;1.400\nbcast;2;4;7,5\n", "line 3", "1.400"),
                (TIMINGS.replace("ppn", "bytes"), "line 2", "two columns are named bytes"),
                (TIMINGS.replace("ring", '"ring\nagain"'), "line 2", "line break"),
                (b"PK\3\4\x14\0\6\0", "log: this is not plain text", "workbook"),
                ("", "log: it has no timings")):
            with self.subTest(contents):
                self.assert_log_refused(contents, *pieces)

    def test_a_log_is_never_overwritten(self):
        self.collsim("calibrate", self.write("log", LATENCY), "--output", "./log", status=2)
        self.assertEqual(self.read("log"), LATENCY)
