"""Ctrl-C, and a batch system's SIGTERM, leave no process and no temporary file."""

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from pathlib import Path

from harness import PROGRAM, CommandTest, scenario

PR_SET_CHILD_SUBREAPER = 36


def family(pid):
    """A process and its descendants, as far as they can still be seen."""
    found = [pid]
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                found += family(int(child))
    return found


def is_at_work(pid, name):
    with contextlib.suppress(OSError):
        head, _, tail = Path(f"/proc/{pid}/stat").read_text().rpartition(")")
        ticks = sum(map(int, tail.split()[11:13]))
        return head.endswith("(" + name) and ticks >= 0.1 * os.sysconf("SC_CLK_TCK")
    return False


def has_no_children():
    try:
        while os.waitpid(-1, os.WNOHANG)[0] != 0:
            continue
    except ChildProcessError:
        return True
    return False


class Interrupts(CommandTest):
    def setUp(self):
        super().setUp()
        # Whatever outlives collsim becomes a child of this process.
        self.assertEqual(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0), 0)
        self.temporary = self.directory / "tmp"
        self.temporary.mkdir()
        self.environment["TMPDIR"] = str(self.temporary)
        self.environment["OMPI_MCA_btl_vader_backing_directory"] = str(self.temporary)

    def wait_for(self, condition, what):
        deadline = time.monotonic() + 60
        while not condition():
            if time.monotonic() > deadline:
                left = family(os.getpid())[1:]
                for pid in left:
                    os.kill(pid, signal.SIGKILL)
                self.fail(f"waited in vain for {what}; {len(left)} processes were running")
            time.sleep(0.02)

    def assert_stops_cleanly(self, command, worker="collsim"):
        before = set(os.listdir(self.directory))
        for send, number in (os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM):
            with self.subTest(command=command, signal=number.name), subprocess.Popen(
                    [PROGRAM, *command.split()], cwd=self.directory, env=self.environment,
                    stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, start_new_session=True,
                    preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
                self.wait_for(lambda: process.poll() is not None or
                              any(is_at_work(pid, worker) for pid in family(process.pid)), "the work to start")
                self.assertIsNone(process.poll(), "it ended before it could be stopped")
                send(process.pid, number)
                self.wait_for(lambda: process.poll() is not None, "collsim to end")
                self.wait_for(has_no_children, "its processes to end")
                self.assertEqual(process.returncode, -number)
                self.assertEqual(os.listdir(self.temporary), [])
                # The journal is kept on purpose.
                self.assertLessEqual(set(os.listdir(self.directory)) - before, {"cache", "out.partial"})

    def test_run(self):
        self.write("long.json", scenario(ranks=2, calls=100_000, repeats=10_000))
        for backend, worker in ("sim", "collsim"), ("smpi", "smpimain"), ("mpi", "collsim-mpi"):
            self.assert_stops_cleanly(f"run long.json --backend {backend} --json out", worker)

    def test_verify(self):
        for backend, worker in ("sim", "collsim"), ("smpi", "smpimain"), ("mpi", "collsim-mpi"):
            self.assert_stops_cleanly(f"verify --level thorough --backend {backend} --json out", worker)

    def test_audit(self):
        for backend, worker in ("smpi", "smpimain"), ("mpi", "collsim-mpi"):
            self.assert_stops_cleanly(f"audit --level thorough --backend {backend} --json out", worker)

    def test_calibrate(self):
        self.write("long.csv", "collective,algorithm,nodes,bytes,time_us\n" + "".join(
            f"allreduce,ring,{nodes},65536,{nodes * 3}\n" for nodes in range(2, 1000)))
        self.assert_stops_cleanly("calibrate long.csv --output out")

    def test_tune(self):
        self.write("long.json", scenario(algorithm=None, ranks="1000..1100", size="8B..1MiB"))
        self.assert_stops_cleanly("tune long.json --format collsim --output out")
