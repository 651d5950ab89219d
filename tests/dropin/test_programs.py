import json
import subprocess

import launching
from launching import MPICH, OPEN_MPI

NOT_SERVED = "collsim: the drop-in served no call of this program"


class BothLibraries:
    def test_pending_calls_progress_in_every_function_and_callback(self):
        self.launch("progress.c", chain="ring,auto", report="report.json")
        rows = json.loads((self.directory / "report.json").read_text())["calls"]
        servers = {row["served_by"] for row in rows if row["collective"] == "allreduce" and row["mode"] == "nonblocking"}
        self.assertEqual(servers, {"ring"})

    def test_threads_do_not_deadlock_when_an_op_frees_a_datatype(self):
        self.launch("threads.c")

    def test_persistent_collectives_are_served(self):
        self.assert_served("persistent.c", ["allreduce persistent", "bcast persistent", "alltoallv persistent"])

    def test_persistent_collectives_run_without_the_check(self):
        self.launch("persistent.c")

    def test_neighborhood_collectives_are_served(self):
        self.assert_served("neighbors.c", [
            "neighbor_alltoall blocking", "neighbor_alltoall persistent", "neighbor_alltoallv nonblocking",
            "neighbor_alltoallw blocking", "neighbor_allgather blocking", "neighbor_allgatherv blocking"])

    def test_neighborhood_collectives_run_without_the_check(self):
        self.launch("neighbors.c")

    def test_fortran_programs_are_served(self):
        self.assert_served("fortran.f90", ["allreduce blocking", "scan blocking", "barrier nonblocking",
                                           "allgather nonblocking", "reduce_scatter_block blocking"])

    def test_a_program_that_bypasses_the_dropin_gets_one_line(self):
        self.assertEqual(self.launch("bypass.c", "PMPI_Init").stderr.count(NOT_SERVED), 1)

    def test_a_program_for_the_other_library_runs_and_gets_one_line(self):
        if launching.SANITIZER:
            self.skipTest("no sanitized code runs")
        other = MPICH if self.library is OPEN_MPI else OPEN_MPI
        self.assertEqual(self.launch("bypass.c", dropin=other.dropin).stderr.count(NOT_SERVED), 1)


class OpenMpi(BothLibraries, launching.DropInTest):
    library = OPEN_MPI

    # Debian's MPICH is built on UCX, where it cannot spawn.
    def test_spawned_children_need_no_preload(self):
        self.launch("spawn.c", ranks=1, transports="self,tcp")

    def test_a_program_whose_calls_are_all_declined_gets_one_line(self):
        self.assertEqual(self.launch("bypass.c", chain="auto(min_size=1MiB)").stderr.count(NOT_SERVED), 1)

    def test_the_library_links_no_simulator_and_no_cxx_bindings(self):
        linked = subprocess.check_output(["ldd", self.library.dropin], text=True)
        self.assertIn("libmpi.so", linked)
        self.assertNotRegex(linked, "simgrid|libmpi_cxx")
        symbols = subprocess.check_output(["nm", "--demangle", self.library.dropin], text=True)
        self.assertIn("collsim::dropin::", symbols)
        self.assertNotRegex(symbols, r"collsim::sim::\w*(Network|Executor|Endpoint)")


class Mpich(BothLibraries, launching.DropInTest):
    library = MPICH

    def test_sessions_and_large_counts_are_served(self):
        self.assert_served("sessions.c", ["allgatherv blocking", "scan nonblocking", "allreduce persistent",
                                          "bcast blocking"])
