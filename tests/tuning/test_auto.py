"""`tune --format auto`, and the rules that it made."""

import re

from harness import SOURCE, STAR
from tuning import TuneTest

BUILT_IN = (SOURCE / "algorithms/auto/rules.inc").read_text().splitlines()
RULE = re.compile(r'\{(\w+), (\w+), \{(.*)\}, "([^"]*)"(?:, "([^"]*)")?\},')


class Fitting(TuneTest):
    def fit(self, **keys):
        """The bounds and choices of the one table that it fitted. All others must be as built in."""
        self.tune("auto", "--no-verify", **keys)
        table = "{" + keys["collective"] + ", one_per_node,"
        written = self.read("rules.json").splitlines()
        self.assertEqual(*([line for line in lines if not line.startswith(table)]
                           for lines in (written, BUILT_IN)))
        return [RULE.fullmatch(line).groups()[2:] for line in written if line.startswith(table)]

    def test_it_finds_the_crossover_of_the_closed_forms(self):
        # On 8 ranks, 3 * (2us + n) meets 14 * (2us + n / 8) at n = 17.6 kB.
        rules = self.fit(collective="allreduce", ranks=8, size="32B..4MiB x4",
                         algorithm=["recursive_doubling", "ring"])
        self.assertEqual(rules, [("any, any, any, any, any, 8192", "recursive_doubling", None),
                                 ("any, any, any, any, any, any", "ring", "recursive_doubling")])

    def test_it_keeps_an_algorithm_to_the_rank_counts_that_it_can_serve(self):
        rules = self.fit(collective="alltoall", ranks="8..32", size="8B",
                         algorithm=["hypercube", "pairwise_shifted"])
        self.assertEqual(rules, [("any, any, any, any, 2, any", "hypercube", "pairwise_shifted"),
                                 ("any, any, any, any, any, any", "pairwise_shifted", None)])

    def test_it_never_chooses_what_would_call_auto_again_or_break_its_promise(self):
        rules = self.fit(collective="allreduce", ranks=16, size="8B",
                         algorithm=["auto", "two_level", "swing_latency", "linear"], platform={
                             **STAR, "send_overhead": "10us"})
        self.assertEqual([choice for _, choice, _ in rules], ["linear"])

    def test_several_scenarios_give_the_rules_of_all_their_calls(self):
        call = {"collective": "allreduce", "ranks": 8, "algorithm": ["recursive_doubling", "ring"]}
        self.fit(**call, size="32B..2MiB x4")
        parts = [self.write(f"{number}.json", {"platform": STAR, **call, "size": sizes})
                 for number, sizes in enumerate(["32B..2KiB x4", "8KiB..2MiB x4"])]
        self.collsim("tune", *parts, "--format", "auto", "--output", "parts.inc")
        self.assertEqual(self.read("parts.inc"), self.read("rules.json"))
        done = self.collsim("tune", *parts, "--format", "ucc", "--output", "parts.inc", status=2)
        self.assert_one_message(done, "only --format auto")

    def test_it_asks_for_algorithms_to_choose_from(self):
        done = self.tune("auto", status=2, collective="bcast", ranks=4, size="8B")
        self.assert_one_message(done, "bcast", '"algorithm": "all"')


class BuiltInRules(TuneTest):
    def assert_close_to_best(self, ranks_per_node, min_percent_close, max_mean_gap):
        done = self.tune("auto", "--no-verify", platform=["edr", "hdr", "ndr", "ethernet_100g"],
                         collective=["bcast", "allgather", "alltoall", "reduce", "allreduce"],
                         ranks=[6, 20], ranks_per_node=ranks_per_node, size=["40B", "5000B", "2MB"],
                         algorithm=["all", "auto"])
        calls, close, _, _, mean_gap, _ = done.stdout.splitlines()[-1].replace("%", "").split()[1:]
        self.assertEqual(int(calls), 4 * 5 * 2 * 3)
        self.assertGreater(float(close), min_percent_close)
        self.assertLess(float(mean_gap), max_mean_gap)

    def test_they_are_close_to_the_best_algorithm_at_one_rank_per_node(self):
        self.assert_close_to_best(1, 90, 3)

    def test_they_are_close_to_the_best_algorithm_on_one_node(self):
        self.assert_close_to_best(20, 85, 3)

    def test_they_are_close_to_the_best_algorithm_on_shared_nodes(self):
        self.assert_close_to_best(4, 80, 6)
