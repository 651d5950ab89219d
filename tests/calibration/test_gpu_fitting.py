"""Fits of a platform with GPUs to nccl-tests logs of a known machine."""

import csv
import json

from harness import CommandTest

MACHINE = {"preset": "dgx_a100", "bandwidth": "11GB/s", "nics": 4,
           "gpu": {"count": 4, "launch_time": "15us", "ll": {"network_latency": "9us"}}}
SIZES = [8 << 3 * power for power in range(9)]


class GpuFit(CommandTest):
    def write_log(self, name, rank_count):
        study = {"platform": MACHINE, "ranks": rank_count, "collective": "allreduce", "datatype": "float32",
                 "algorithm": "nccl", "size": SIZES}
        lines = ["# Collective test starting: all_reduce_perf",
                 "# nThread 1 nGpus 1 warmup iters: 5 iters: 20 agg iters: 1 validation: 1 graph: 0"]
        lines += [f"#  Rank {rank} Group 0 Pid 7 on node{rank // 4} device {rank % 4} [0x07] NVIDIA A100-SXM4-80GB"
                  for rank in range(rank_count)]
        lines.append("# size count type redop root time algbw busbw #wrong time algbw busbw #wrong")
        for size, time in zip(SIZES, self.times(study, "--no-verify")):
            rate = size / time / 1e9
            cells = f"{time * 1e6:.2f} {rate:.2f} {rate * 2 * (rank_count - 1) / rank_count:.2f} 0"
            lines.append(f"{size} {size // 4} float sum -1 {cells} {cells}")
        return self.write(name, "\n".join(lines) + "\n")

    def test_logs_of_one_node_and_two_predict_four_with_the_preset_of_their_gpus(self):
        logs = [self.write_log(f"{rank_count}.log", rank_count) for rank_count in (2, 4, 8, 16)]
        self.collsim("calibrate", *logs[:3], "--judge", logs[3], "--output", "fitted.json", "--residuals", "out.csv")
        platform = json.loads(self.read("fitted.json"))
        self.assertEqual((platform["preset"], platform["gpu"]["count"]), ("dgx_a100", 4))
        judged = [row for row in csv.DictReader(self.read("out.csv").splitlines()) if row["set"] == "judged"]
        self.assertEqual(len(judged), len(SIZES))
        study = {"platform": "fitted.json", "ranks": 16, "collective": "allreduce", "datatype": "float32",
                 "algorithm": "nccl", "size": SIZES}
        for row, time in zip(judged, self.times(study, "--no-verify")):
            self.assertAlmostEqual(time / float(row["predicted_s"]), 1, delta=0.01)
            self.assertAlmostEqual(time / float(row["measured_s"]), 1, delta=0.15)
