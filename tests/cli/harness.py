"""Runs the real program in a scratch directory."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["COLLSIM_BUILD"]).resolve()
SOURCE = Path(__file__).resolve().parents[2]
PROGRAM = BUILD / "collsim"
PLUGIN = BUILD / "tests" / "libstudy_plugin.so"

# A lone message takes LATENCY + bytes / RATE.
STAR = {"topology": "star", "bandwidth": "1GB/s", "latency": "1us"}
LATENCY, RATE = 2e-6, 1e9
BASE = {"platform": STAR, "ranks": 4, "collective": "allreduce", "algorithm": "recursive_doubling",
        "size": "8kB"}


def scenario(**changes):
    """BASE with some keys replaced, or left out if they are None."""
    return {key: value for key, value in {**BASE, **changes}.items() if value is not None}


class CommandTest(unittest.TestCase):
    maxDiff = None

    def setUp(self, prefix="collsim test "):
        scratch = tempfile.TemporaryDirectory(prefix=prefix)
        self.addCleanup(scratch.cleanup)
        self.directory = Path(scratch.name)
        launchers = ("SLURM_", "OMPI_", "PMI_")
        self.environment = {name: value for name, value in os.environ.items()
                            if not name.startswith(launchers)}
        self.environment["XDG_CACHE_HOME"] = str(self.directory / "cache")

    def write(self, name, contents):
        if isinstance(contents, (dict, list)):
            contents = json.dumps(contents)
        path = self.directory / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return name

    def read(self, name):
        return (self.directory / name).read_text()

    def collsim(self, *words, status=0, **options):
        done = subprocess.run([PROGRAM, *words], cwd=self.directory, env=self.environment, text=True,
                              capture_output=True, check=False, **options)
        self.assertEqual(done.returncode, status, done.stderr + done.stdout)
        return done

    def run_study(self, contents, *words, **options):
        return self.collsim("run", self.write("study.json", contents), *words, **options)

    def rows(self, contents, *words, **options):
        return json.loads(self.run_study(contents, "--json", "-", *words, **options).stdout)["results"]

    def times(self, contents, *words):
        return [row["time_s"] for row in self.rows(contents, *words)]

    def assert_close(self, actual, expected):
        self.assertAlmostEqual(actual, expected, delta=1e-9 * expected)

    def assert_one_message(self, done, *pieces):
        self.assertEqual(done.stdout, "")
        self.assertEqual(done.stderr.count("\n"), 1, done.stderr)
        for piece in pieces:
            self.assertIn(piece, done.stderr)

    def assert_refused(self, contents, *pieces):
        self.assert_one_message(self.run_study(contents, status=2), *pieces)
