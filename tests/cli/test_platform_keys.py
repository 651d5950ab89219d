"""What a scenario takes from its platform, and what it says about keys that change nothing."""

import os
import subprocess

from harness import STAR, CommandTest, scenario

CLUSTER = """<?xml version='1.0'?>
<platform version="4.1">
  {config}
  <cluster id="c" prefix="n" suffix="" radical="0-3" speed="2Gf" bw="1GBps" lat="1us"{backbone}/>
</platform>
"""
BACKBONE = ' bb_bw="100GBps" bb_lat="0s"'


def format_cluster(options, backbone=""):
    properties = "".join(f'<prop id="{name}" value="{value}"/>' for name, value in options.items())
    return CLUSTER.format(config=f"<config><!-- </config> -->{properties}</config>", backbone=backbone)


class XmlConfig(CommandTest):
    def time_message(self, options, size, backbone="", **changes):
        path = self.write("cluster.xml", format_cluster(options, backbone))
        (time,) = self.times(scenario(platform=path, ranks=2, collective="bcast", algorithm="binomial",
                                      size=size, **changes))
        return time

    def test_factors_apply_above_their_sizes_under_every_model(self):
        options = {"smpi/lat-factor": "1000:4;0:2", "smpi/bw-factor": "0:0.5;2000:0.8"}
        for model, backbone in (("flow", ""), ("flow", BACKBONE), ("simgrid:SMPI", BACKBONE)):
            for size, expected in ((1000, 6e-6), (2000, 12e-6), (4000, 13e-6)):
                with self.subTest(model=model, backbone=backbone, size=size):
                    self.assert_close(self.time_message(options, size, backbone, model=model), expected)

    def test_overheads_apply_per_byte_below_the_detached_threshold(self):
        options = {"smpi/os": "0:3e-6:2e-9", "smpi/or": "0:1e-6:0", "smpi/send-is-detached-thresh": "5000"}
        self.assert_close(self.time_message(options, 1000), 2e-6 + 4e-6 + 2e-6 + 1e-6)
        self.assert_close(self.time_message(options, 5000), 2e-6 + 4e-6 + 5e-6)

    def test_the_files_model_is_the_default(self):
        options = {"network/model": "LV08"}
        self.assertEqual(self.time_message(options, 1000), self.time_message({}, 1000, model="simgrid:LV08"))
        self.assert_close(self.time_message(options, 1000, model="flow"), 3e-6)

    def test_tracing_changes_nothing_and_writes_no_file(self):
        options = {"tracing": "yes", "tracing/filename": "out.trace", "smpi/allreduce": "rdb",
                   "plugin": "host_energy"}
        self.assert_close(self.time_message(options, 1000, BACKBONE), 3e-6)
        self.assertFalse((self.directory / "out.trace").exists())

    def test_a_malformed_value_names_its_line_and_option(self):
        path = self.write("cluster.xml", format_cluster({"smpi/bw-factor": "0:fast"}))
        self.assert_refused(scenario(platform=path), "cluster.xml:3", "smpi/bw-factor", "fast")

    def test_the_file_is_read_once(self):
        # A pipe gives its text once, so a second read would find nothing.
        read_end, write_end = os.pipe()
        os.write(write_end, format_cluster({}).encode())
        os.close(write_end)
        self.addCleanup(os.close, read_end)
        study = scenario(platform=f"/dev/fd/{read_end}", ranks=2, collective="bcast", algorithm="binomial",
                         size=[1000, 2000])
        done = self.run_study(study, "--csv", "-", pass_fds=[read_end])
        self.assertEqual(done.stdout.count("passed"), 2)


class TorusShape(CommandTest):
    def run_bucket(self, dimensions, algorithm="bucket", **changes):
        torus = {**STAR, "topology": "torus", "dimensions": dimensions}
        return self.rows(scenario(**{"platform": torus, "ranks": 24, "algorithm": algorithm, "size": "768KiB",
                                     **changes}))

    def test_a_grid_has_the_shape_of_the_torus(self):
        for dimensions, expected in (([3, 8], (2, 3, 0)), ([8, 3], (2, 8, 0)), ([4, 3, 2], (3, 4, 3)),
                                     ([1, 24], (1, 0, 0)), ([6, 8], (2, 6, 0))):
            (row,) = self.run_bucket(dimensions)
            self.assertEqual(tuple(row["parameters"][key] for key in ("dimensions", "x", "y")), expected)

    def test_transposing_the_torus_keeps_the_time(self):
        first, second = self.run_bucket([[3, 8], [8, 3]])
        self.assert_close(first["time_s"], second["time_s"])

    def test_a_given_shape_is_kept(self):
        for given in ({"x": 2}, {"dimensions": 2}):
            (row,) = self.run_bucket([4, 3, 2], {"name": "bucket", **given})
            self.assertEqual(row["parameters"], {"dimensions": 2, "x": 0, "y": 0, **given})


class KeysWithoutEffect(CommandTest):
    def get_warnings(self, platform, **changes):
        return self.run_study(scenario(platform={**STAR, **platform}, **changes)).stderr

    def test_each_is_named_with_its_reason(self):
        inner = {"bandwidth": "5GB/s", "latency": "1us"}
        tree = {"topology": "fat_tree", "down": [2, 2]}
        for platform, changes, expected in (
                ({"sharp": [None, "quantum"]}, {}, 'platform.sharp has no effect: only a "chain"'),
                ({"page_fault_rate": "1GB/s"}, {}, "platform.page_fault_rate has no effect"),
                ({**tree, "up": [[1, 1], [1, 2]]}, {"model": "loggp"}, "platform.up has no effect"),
                ({"inner": inner}, {}, "platform.inner has no effect"),
                ({"inner": inner, "nics": 2}, {"ranks_per_node": 4}, "platform.nics has no effect"),
                ({"reduce_rate": "1GB/s"}, {"collective": "bcast", "algorithm": None}, "platform.reduce_rate has"),
                ({}, {"seed": [1, 2]}, "seed has no effect")):
            self.assertIn(expected, self.get_warnings(platform, **changes))

    def test_a_key_that_changes_one_point_is_not_named(self):
        variants = {"hosts": {}, "switches": {"algorithm": None, "chain": ["sharp"]}}
        self.assertEqual(self.get_warnings({"sharp": "quantum"}, variants=variants), "")

    def test_the_keys_of_a_preset_are_not_named(self):
        self.assertEqual(self.run_study(scenario(platform="hdr")).stderr, "")

    def test_a_fault_that_never_strikes_is_named(self):
        warnings = self.get_warnings({"sharp": "quantum"}, algorithm=None, chain=["ucc", "sharp", "fca"],
                                     faults=["ucc:post@1", "fca:init@all"])
        self.assertIn("fca:init@all has no effect", warnings)
        self.assertNotIn("ucc:post", warnings)


class Sharp(CommandTest):
    PLATFORM = {"preset": "hdr", "sharp": "quantum"}

    def test_all_ranks_share_the_stage_within_a_node(self):
        study = scenario(platform=self.PLATFORM, ranks=64, ranks_per_node=16, size="2MiB", algorithm=None,
                         variants={"hosts": {"algorithm": "multi_leader"}, "switches": {"chain": ["sharp"]}})
        hosts, switches = self.times(study)
        # The leader receives the vector from its node and sends it back, and it crosses the switch.
        leader_time = 2**21 * (2 / 10e9 + 1 / (0.95 * 24.1e9))
        self.assertLess(switches, hosts + leader_time)

    def test_allgather_and_reduce_scatter_are_offered_only_by_streaming(self):
        rows = self.rows(scenario(platform=self.PLATFORM, ranks=8, collective=["allgather", "reduce_scatter_block"],
                                  size=["2040B", "2KiB"], algorithm=None, chain=["sharp"]))
        self.assertEqual([row["served_by"] == "sharp" for row in rows], [False, True, False, True])

    def test_a_stream_is_transfer_time(self):
        (row,) = self.rows(scenario(platform=self.PLATFORM, ranks=8, size="16MiB", algorithm=None,
                                    chain=["sharp"]), "--explain")
        split = row["explanation"]["split"]
        self.assertGreater(split["transfer_s"], 0.95 * row["time_s"])
        self.assertLess(split["host_s"], 2e-6)


class Export(CommandTest):
    PROGRAM_TEXT = r"""
#include <mpi.h>
#include <stdio.h>
#include <time.h>
static char data[1000000];
int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 20; rank == 0 && clock() < end;) {}
    MPI_Barrier(MPI_COMM_WORLD);
  } else if (rank % 2 == 0) {
    MPI_Send(data, sizeof data - 16, MPI_CHAR, rank + 1, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv(data, sizeof data - 16, MPI_CHAR, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  if (rank == 1) printf("%.9f\n", MPI_Wtime());
  return MPI_Finalize();
}
"""

    def setUp(self):
        # smpirun splits paths at spaces.
        super().setUp(prefix="collsim-export-")

    def export(self, platform):
        return self.collsim("export", self.write("platform.json", {**STAR, "hosts": 4, **platform}),
                            "--output", "exported")

    def run_program(self, *words):
        if not (self.directory / "program").exists():
            subprocess.run(["smpicc", "-o", "program", self.write("program.c", self.PROGRAM_TEXT)],
                           cwd=self.directory, check=True)
        done = subprocess.run(["sh", "exported/smpirun.sh", "-np", "4", "-quiet", *words], cwd=self.directory,
                              env=self.environment, text=True, capture_output=True, timeout=120, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return float(done.stdout)

    def test_ranks_on_one_node_meet_its_limits(self):
        for total_bandwidth, expected in (("50GB/s", 101e-6), ("10GB/s", 201e-6)):
            self.export({"inner": {"bandwidth": "10GB/s", "latency": "1us", "total_bandwidth": total_bandwidth}})
            self.write("exported/hosts", "host2:3\nhost2\n")
            time = self.run_program("--cfg=smpi/simulate-computation:no", "./program")
            self.assertAlmostEqual(time, expected, delta=1e-7)

    def test_computation_is_not_scaled_down(self):
        for platform in ({}, {"handshake": "1us"}):
            self.export(platform)
            # The program uses 50 ms of processor time; the default host speed would make that 1 us.
            self.assertGreater(self.run_program("./program", "compute"), 0.025)

    def test_it_names_what_it_cannot_carry_over(self):
        self.assertEqual(self.export({}).stderr, "")
        warnings = self.export({"sharp": "quantum", "reduce_rate": "1GB/s"}).stderr
        self.assertIn("not carried over: sharp", warnings)
        self.assertIn("not carried over: reduce_rate", warnings)
