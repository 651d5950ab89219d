"""`"algorithm": "openmpi"` and `"mpich"` in a scenario."""

from harness import STAR
from tuning import MPICH_LIBRARY, TuneTest, name_in

HOST = {**STAR, "copy_rate": "4GB/s", "page_fault_rate": "2GB/s"}


class LibraryModels(TuneTest):
    def run_rows(self, algorithm, *words, platform=STAR, **keys):
        return self.rows({"platform": platform, "algorithm": algorithm, **keys}, *words)

    def get_choices(self, algorithm, **keys):
        return [row["served_by"] for row in self.run_rows(algorithm, "--no-verify", **keys)]

    def test_every_collective_passes_its_check(self):
        libraries = ["mpich", {"name": "openmpi", "version": ["4.0", "4.1", "5.0"]}]
        for keys in ({"ranks": [1, 2, 7]}, {"ranks": 12, "ranks_per_node": 4}, {"groups": [3, 2]},
                     {"ranks": 5, "mode": "nonblocking"}, {"ranks": 4, "in_place": True},
                     {"ranks": 6, "ranks_per_node": 3, "op": "affine", "datatype": "int32"}):
            rows = self.run_rows(libraries, collective="all", size=["24B", "24KiB"], **keys)
            self.assertEqual({(row["verdict"], row["algorithm"]) for row in rows},
                             {("passed", "mpich"), ("passed", "openmpi")}, keys)

    def test_the_row_names_the_choice_and_the_nested_choices(self):
        self.assertEqual(self.get_choices("openmpi", ranks=128, collective="allreduce", size=["1KiB", "1MiB"]),
                         ["reduce_bcast (reduce: binomial, bcast: binary)", "rabenseifner"])

    def test_the_choice_depends_on_the_op_the_mode_and_the_version(self):
        call = {"ranks": 16, "collective": "allreduce", "size": "32KiB", "datatype": "int32"}
        self.assertEqual(self.get_choices("openmpi", **call, op=["sum", "affine"]),
                         ["rabenseifner", "recursive_doubling"])
        self.assertRegex(self.get_choices("openmpi", **call, mode="nonblocking")[0], "^reduce_bcast")
        choices = self.get_choices({"name": "openmpi", "version": ["4.0.5", "4.1", "5.0"]}, **call,
                                   ranks_per_node=4)
        self.assertEqual([choice.split()[0] for choice in choices], ["ring", "rabenseifner", "two_level"])

    def test_mpich_agrees_with_the_tree_in_the_installed_library(self):
        keys = {"ranks": [3, 8, 10], "size": ["8B", "16B", "256B", "2KiB", "2056B", "12KiB", "32KiB", "64KiB"],
                "collective": ["bcast", "allgather", "alltoall", "reduce", "allreduce", "reduce_scatter"]}
        expected = {row[:3]: name_in(row.default)
                    for row in self.table("mpich", "--base", MPICH_LIBRARY, "--no-verify", **keys)}
        actual = {(row["collective"], row["ranks"], row["size"]): row["served_by"]
                  for row in self.run_rows("mpich", "--no-verify", **keys)}
        self.assertEqual(actual, expected)

    def test_mpich_splits_a_call_on_shared_nodes_and_tune_gives_it_no_rule(self):
        keys = {"ranks": 16, "ranks_per_node": 4, "collective": "allreduce", "size": "1MiB"}
        self.assertRegex(self.get_choices("mpich", **keys)[0], "^two_level .*allreduce: rabenseifner")
        [row] = self.table("mpich", "--base", MPICH_LIBRARY, **keys)
        self.assertEqual((name_in(row.default), row.rule), ("two_level", None))

    def test_a_library_copies_the_vector_and_faults_in_a_large_buffer(self):
        for size, faulted in ((16 << 20, 0), (32 << 20, 1)):
            forced = [{"name": name, "algorithm": "recursive_doubling"} for name in ("mpich", "openmpi")]
            ours, mpich, open_mpi = (row["time_s"] for row in self.run_rows(
                ["recursive_doubling", *forced], "--no-verify", platform=HOST, ranks=4, collective="allreduce",
                size=size))
            self.assert_close(mpich - ours, size / 4e9 + faulted * size / 2e9)
            self.assert_close(open_mpi - mpich, size / 4e9)

    def test_a_forced_algorithm_falls_back_as_in_the_library(self):
        forced = {"name": "openmpi", "algorithm": "neighbor_exchange"}
        self.assertEqual(self.get_choices(forced, ranks=[6, 7], collective="allgather", size=64),
                         ["neighbor_exchange", "ring"])

    def test_a_forced_algorithm_is_segmented_only_on_request(self):
        rows = self.run_rows({"name": "openmpi", "algorithm": "pipeline", "segment": [None, "64KiB"]},
                             ranks=3, collective="bcast", size="256KiB")
        self.assertEqual([row["messages"] for row in rows], [2, 8])

    def test_tune_and_run_give_the_default_the_same_time(self):
        keys = {"platform": HOST, "ranks": 8, "collective": "allreduce", "size": "1MiB"}
        run_table = self.run_study({**keys, "algorithm": "openmpi"}).stdout
        tune_row = next(line for line in self.tune("openmpi", **keys).stdout.splitlines()
                        if line.startswith("allreduce"))
        self.assertIn(" ".join(tune_row.split()[5:7]), run_table)

    def test_a_bad_option_gets_one_message(self):
        for options, piece in (({"algoritm": "ring"}, 'did you mean "algorithm"'),
                               ({"algorithm": "swing"}, "cannot be forced to use swing"),
                               ({"version": "latest"}, "not a release number"),
                               ({"segment": "8KiB"}, 'add "algorithm"')):
            self.assert_refused({"platform": STAR, "ranks": 4, "collective": "allreduce", "size": 64,
                                 "algorithm": {"name": "openmpi", **options}}, "/algorithm", piece)
