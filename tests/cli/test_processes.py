"""Communicators side by side, which run on processes of one simulation."""

import json

from harness import LATENCY, CommandTest, scenario


class SideBySide(CommandTest):
    def test_communicators_have_an_explanation_and_a_timeline(self):
        (row,) = self.rows(scenario(communicators=2), "--explain", "--timeline", "timeline.json")
        split = row["explanation"]["split"]
        self.assert_close(sum(split.values()), row["time_s"])
        self.assert_close(split["latency_s"], 2 * LATENCY)
        events = json.loads(self.read("timeline.json"))["traceEvents"]
        self.assertEqual(len({event["tid"] for event in events if event["ph"] == "X"}), 8)
