"""Shows what calibrate takes from a file."""

import csv
import io

from harness import CommandTest

LATENCY = "# OSU MPI Latency Test v5.8\n# Size          Latency (us)\n0    1.50\n1024    2.50\n"
LATENCY_ROWS = [("ping-pong", "", 2, 1, 0, 1.5), ("ping-pong", "", 2, 1, 1024, 2.5)]


class ReadingTest(CommandTest):
    def read_rows(self, contents, *words):
        done = self.collsim("calibrate", self.write("log", contents), *words, "--residuals", "-")
        self.text = done.stderr
        return [(row["benchmark"], row["algorithm"], int(row["ranks"]), int(row["ranks_per_node"]),
                 int(row["bytes"]), round(float(row["measured_s"]) * 1e6, 4))
                for row in csv.DictReader(io.StringIO(done.stdout))]

    def assert_log_refused(self, contents, *pieces):
        self.assert_one_message(self.collsim("calibrate", self.write("log", contents), status=2), *pieces)
