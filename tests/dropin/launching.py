"""Compiles the test programs, and runs them with the drop-in preloaded on each MPI library."""

import functools
import json
import os
import subprocess
import tempfile
import unittest
from dataclasses import dataclass
from pathlib import Path

BUILD = Path(os.environ["COLLSIM_BUILD"]).resolve()
PROGRAMS = Path(__file__).resolve().parent / "programs"
# scripts/sanitize-mpi sets these two.
SANITIZER = os.environ.get("COLLSIM_SANITIZER", "")
SANITIZER_RUNTIME = os.environ.get("COLLSIM_SANITIZER_RUNTIME", "")
TIMEOUT = int(os.environ.get("COLLSIM_TEST_TIMEOUT", 120))
EXECUTABLES = tempfile.TemporaryDirectory(prefix="collsim-dropin-")


@dataclass(frozen=True)
class Library:
    name: str
    plain_dropin: Path
    launcher: tuple

    @property
    def dropin(self):
        return BUILD / "tests" / f"lib{self.name}_dropin_{SANITIZER}.so" if SANITIZER else self.plain_dropin


OPEN_MPI = Library("openmpi", BUILD / "libcollsim_pmpi.so", (
    "mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
    "--mca", "pml", "ob1", "--mca", "osc", "^ucx",
    "--mca", "btl_tcp_if_include", "lo", "--mca", "mpi_yield_when_idle", "1"))
MPICH = Library("mpich", BUILD / "tests" / "libmpich_dropin.so", ("mpirun.mpich", "-launcher", "fork"))


@functools.cache
def compile_program(library, source):
    executable = Path(EXECUTABLES.name) / f"{Path(source).stem}-{library.name}"
    compiler = "mpif90" if source.endswith(".f90") else "mpicc"
    # The system's compilers, which the libraries were built with.
    environment = {**os.environ, "PATH": "/usr/bin:" + os.environ["PATH"]}
    subprocess.run([f"{compiler}.{library.name}", "-w", "-pthread", PROGRAMS / source, "-o", executable],
                   env=environment, check=True)
    return executable


class DropInTest(unittest.TestCase):
    library = OPEN_MPI
    maxDiff = None

    def setUp(self):
        directory = tempfile.TemporaryDirectory(prefix="collsim-dropin-")
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def launch(self, source, *arguments, ranks=2, dropin=None, status=0, transports="self,vader", **settings):
        preload = f"LD_PRELOAD={SANITIZER_RUNTIME}:{dropin or self.library.dropin}"
        variables = [f"COLLSIM_{name.upper()}={value}" for name, value in settings.items()]
        # On SIGTERM a launcher ends its ranks, which it cannot do when subprocess kills it.
        command = ["timeout", str(TIMEOUT), *self.library.launcher, "-n", str(ranks), "env", preload,
                   *variables, compile_program(self.library, source), *arguments]
        environment = {**os.environ, "UCX_TLS": "self,sm", "OMPI_MCA_btl": transports}
        result = subprocess.run(command, cwd=self.directory, env=environment,
                                text=True, capture_output=True, stdin=subprocess.DEVNULL, check=False)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result

    def assert_served(self, source, expected_calls):
        """Runs with the check on, and compares the report's "COLLECTIVE MODE" pairs."""
        result = self.launch(source, check=1, report="report.json")
        self.assertNotIn("collsim:", result.stderr)
        rows = json.loads((self.directory / "report.json").read_text())["calls"]
        self.assertEqual({f"{row['collective']} {row['mode']}" for row in rows}, set(expected_calls))
        for row in rows:
            self.assertNotEqual(row["served_by"], "native", row)
            self.assertEqual(row["verdict"], "unchecked" if row["collective"] == "barrier" else "passed", row)
