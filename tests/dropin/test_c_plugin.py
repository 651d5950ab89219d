"""The drop-in serves a program's calls with algorithms that collsim-cc has built."""

import json
import subprocess

import launching
from launching import BUILD, MPICH, OPEN_MPI

SOURCES = launching.PROGRAMS.parents[1] / "importers"


class BothLibraries:
    def test_blocking_nonblocking_and_persistent_calls_are_served(self):
        if launching.SANITIZER:
            self.skipTest("the plug-in links the core library that is not sanitized")
        plugin = self.directory / "libcollectives.so"
        subprocess.run([BUILD / "collsim-cc", "-o", plugin, SOURCES / "reductions.c"], check=True)
        for source, mode in (("persistent.c", "persistent"), ("fortran.f90", "blocking"), ("traced.c", "nonblocking")):
            with self.subTest(source):
                self.launch(source, plugins=plugin, chain="c_ring,auto", check=1, report="report.json")
                rows = json.loads((self.directory / "report.json").read_text())["calls"]
                self.assertEqual({(row["mode"], row["verdict"]) for row in rows if row["served_by"] == "c_ring"},
                                 {(mode, "passed")})

    def test_each_communicator_has_a_handle_of_its_own(self):
        if launching.SANITIZER:
            self.skipTest("the plug-in links the core library that is not sanitized")
        source = self.directory / "caching.c"
        source.write_text("""#include <mpi.h>
#include <stdio.h>
int MPI_Barrier(MPI_Comm comm) {
  static MPI_Comm cached_comm = MPI_COMM_NULL;
  fputs(comm == cached_comm ? "hit\\n" : "miss\\n", stderr);
  cached_comm = comm;
  return PMPI_Barrier(comm);
}
""")
        plugin = self.directory / "libcaching.so"
        subprocess.run([BUILD / "collsim-cc", "-o", plugin, source], check=True)
        lines = self.launch("two_communicators.c", plugins=plugin, chain="caching,auto").stderr.split()
        self.assertEqual(sorted(lines), ["hit"] * 2 + ["miss"] * 4)


class OpenMpi(BothLibraries, launching.DropInTest):
    library = OPEN_MPI


class Mpich(BothLibraries, launching.DropInTest):
    library = MPICH
