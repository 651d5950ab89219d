import json
import subprocess

import launching
from launching import BUILD, MPICH, OPEN_MPI

# Without the two times that start each call's line.
EXPECTED_RANK_1 = """\
collsim-trace 1 1 2
comm 1 0 1
irecv 0 0 -1 -1 64
isend 1 0 0 7 16
wait 0:0:7 1
comm 2 0 1 0
barrier - 0 0 byte - 0 0
probe 2 1 5
recv 2 1 5 12
allreduce 1 2 0 float32 max 1 2
wait 1
free 2
sendrecv 0 0 1 4 0 1 4
gatherv - 0 0 byte - 0 16
irecv 1 0 0 9 4
cancel 1
bcast 1 0 1 byte - 0 32
wait 1
comm 3 1 0 1
barrier - 0 0 byte - 0 0
irecv 1 3 0 2147483646 8
isend 0 3 0 2147483647 8
wait 1 0
finalize
""".splitlines()


class BothLibraries:
    def test_every_kind_of_call_is_recorded_on_any_chain(self):
        for chain in ("native", "auto"):
            with self.subTest(chain):
                self.launch("traced.c", chain=chain, trace=f"new/{chain}")
                lines = (self.directory / "new" / chain / "rank-1.trace").read_text().splitlines()
                self.assertEqual([line.split(" ", 2)[2] if line[0].isdigit() else line for line in lines],
                                 EXPECTED_RANK_1)
                # The program sleeps for 50 ms before its first call.
                self.assertGreaterEqual(int(lines[2].split()[0]), 50_000_000)


class OpenMpi(BothLibraries, launching.DropInTest):
    library = OPEN_MPI

    def test_a_directory_that_cannot_be_created_is_refused_at_the_start(self):
        (self.directory / "file").touch()
        result = self.launch("bypass.c", ranks=1, trace="file/trace", status=2)
        self.assertIn("COLLSIM_TRACE: cannot write file/trace/rank-0.trace: Not a directory", result.stderr)


class Smpi(launching.DropInTest):
    def run_command(self, *command):
        return subprocess.run(command, cwd=self.directory, check=True, text=True, capture_output=True).stdout

    def test_a_trace_from_one_platform_gives_the_time_on_another(self):
        solver = launching.PROGRAMS.parents[2] / "bench" / "recording" / "halo_solver.c"
        self.run_command("smpicc", solver, "-o", "solver", "-Wl,--no-as-needed", f"-L{BUILD}", "-lcollsim_pmpi_smpi",
                         f"-Wl,-rpath,{BUILD}")
        for bandwidth, trace in (("100Gbps", "trace"), ("1Gbps", "")):
            platform = {"topology": "star", "hosts": 4, "bandwidth": bandwidth, "latency": "20us", "header_bytes": 16}
            (self.directory / "platform.json").write_text(json.dumps(platform))
            self.run_command(BUILD / "collsim", "export", "platform.json", "--output", ".")
            output = self.run_command("env", f"COLLSIM_TRACE={trace}", "sh", "smpirun.sh", "-np", "4",
                                      "--cfg=smpi/simulate-computation:no", "--log=root.thres:warning",
                                      "./solver", "1024", "2", "50")
        study = {"platform": "platform.json", "workload": {"format": "collsim", "path": "trace"}}
        (self.directory / "study.json").write_text(json.dumps(study))
        (row,) = json.loads(self.run_command(BUILD / "collsim", "run", "study.json", "--json", "-"))["results"]
        self.assertAlmostEqual(row["time_s"] / float(output.split()[-2]), 1, delta=0.05)


class Mpich(BothLibraries, launching.DropInTest):
    library = MPICH
