"""The inside of a node, adapters and protocol costs: closed forms and physical limits."""

import random

from harness import LATENCY, RATE, STAR, CommandTest, scenario

MEGABYTE = 1_000_000
INNER = {"bandwidth": "10GB/s", "latency": "100ns"}


def make_study(platform, **changes):
    """A broadcast of 1 MB between two ranks, on STAR with further keys."""
    return scenario(**{"platform": {**STAR, **platform}, "ranks": 2, "collective": "bcast",
                       "algorithm": "binomial", "size": "1MB", **changes})


def make_alltoall(platform, ranks, ranks_per_node, **changes):
    return make_study(platform, ranks=ranks, ranks_per_node=ranks_per_node, collective="alltoall",
                      algorithm="linear", **changes)


class NodeTest(CommandTest):
    def assert_time(self, study, expected, *words):
        (time,) = self.times(study, *words)
        self.assert_close(time, expected)


class RankAndMemoryLimits(NodeTest):
    def test_a_rank_has_one_bandwidth_for_all_its_messages(self):
        for model in ("flow", "loggp", "simgrid:CM02"):
            for collective in ("scatter", "gather"):
                with self.subTest(model=model, collective=collective):
                    study = make_study({"inner": INNER}, ranks=5, ranks_per_node=5, model=model,
                                       collective=collective, algorithm="linear")
                    (time,) = self.times(study)
                    self.assertGreaterEqual(time, 4 * MEGABYTE / 10e9)
                    self.assertLessEqual(time, 4 * (100e-9 + MEGABYTE / 10e9) * (1 + 1e-9))

    def test_sending_and_receiving_are_limited_separately(self):
        self.assert_time(make_alltoall({"inner": INNER}, 4, 4), 100e-9 + 3 * MEGABYTE / 10e9)

    def test_messages_and_copies_divide_the_memory_bandwidth(self):
        # Twelve messages, and each rank's copy of its own block.
        platform = {"inner": {**INNER, "latency": 0, "total_bandwidth": "20GB/s"}}
        for model in ("flow", "simgrid:CM02"):
            (row,) = self.rows(make_alltoall(platform, 4, 4, model=model), "--explain")
            self.assertAlmostEqual(row["time_s"], 16 * MEGABYTE / 20e9, delta=1e-9)
            self.assertEqual(row["explanation"]["bound_by"], "memory of host0")
            self.assert_close(row["explanation"]["lower_bound_s"], 12 * MEGABYTE / 20e9)
            self.assertEqual(row["explanation"]["busiest_links"][0]["link"], "host0.memory")

    def test_reductions_wait_for_the_memory_only_when_it_is_saturated(self):
        def make_allreduce(total_bandwidth):
            platform = {"reduce_rate": "2GB/s", "inner": {**INNER, "total_bandwidth": total_bandwidth}}
            return make_study(platform, ranks_per_node=2, collective="allreduce",
                              algorithm="recursive_doubling")

        self.assert_time(make_allreduce("20GB/s"), 100e-9 + MEGABYTE / 10e9 + MEGABYTE / 2e9)
        self.assert_time(make_allreduce("4GB/s"), 100e-9 + (2 + 2 * 1.5) * MEGABYTE / 4e9)

    def test_a_shared_inner_path_is_divided_by_messages_alone(self):
        platform = {"inner": {**INNER, "shared": True}}
        self.assert_time(make_alltoall(platform, 4, 4), 100e-9 + 12 * MEGABYTE / 10e9)


class Adapters(NodeTest):
    def test_each_rank_uses_one_adapter(self):
        for model in ("flow", "loggp"):
            self.assert_time(make_study({"nics": 4}, model=model), LATENCY + MEGABYTE / RATE)
        times = self.times(make_alltoall({"inner": INNER, "nics": [1, 2, 4, 8]}, 8, 4))
        for time, adapters_in_use in zip(times, (1, 2, 4, 4), strict=True):
            self.assert_close(time, LATENCY + 16 * MEGABYTE / (adapters_in_use * RATE))

    def test_the_message_rate_limits_small_messages_only(self):
        platform = {"inner": INNER, "message_rate": 1e6}
        self.assert_time(make_alltoall(platform, 16, 8, size=8), LATENCY + 64 / 1e6)
        self.assert_time(make_alltoall(platform, 16, 8), LATENCY + 64 * MEGABYTE / RATE)


class ProtocolCosts(NodeTest):
    PLATFORM = {"eager_limit": "1kB", "handshake": "5us",
                "protocols": [{"from": 100, "latency": "1us", "copy_rate": "100MB/s"},
                              {"from": "2kB", "latency": "3us"}]}

    def test_they_add_to_one_message(self):
        for model in ("flow", "loggp", "simgrid:CM02"):
            for size, delay in ((50, 0), (1000, 11e-6), (4000, 8e-6)):
                with self.subTest(model=model, size=size):
                    self.assert_time(make_study(self.PLATFORM, size=size, model=model),
                                     LATENCY + delay + size / RATE)

    def test_they_do_not_grow_with_the_route(self):
        tree = {**self.PLATFORM, "topology": "fat_tree", "down": [1, 2]}
        self.assert_time(make_study(tree, size=4000), 2 * LATENCY + 8e-6 + 4000 / RATE)

    def test_they_hold_no_link(self):
        study = make_alltoall({**self.PLATFORM, "inner": INNER}, 16, 8, size=4000)
        self.assert_time(study, LATENCY + 8e-6 + 64 * 4000 / RATE)

    def test_a_node_has_its_own(self):
        inner = {**INNER, "send_overhead": "10ns", "receive_overhead": "20ns", "eager_limit": "8kB",
                 "handshake": "2us", "protocols": [{"from": 0, "latency": "400ns"}]}
        platform = {**self.PLATFORM, "inner": inner, "send_overhead": "1us",
                    "size_factors": [{"from": 0, "latency": 3, "bandwidth": 0.5}]}
        for size, handshake in ((4000, 0), (9000, 2e-6)):
            self.assert_time(make_study(platform, size=size, ranks_per_node=2),
                             530e-9 + handshake + size / 10e9)

    def test_size_factors_replace_those_of_a_preset(self):
        platform = {"preset": "edr", "size_factors": [{"from": 0, "latency": 2}]}
        self.assert_time({**make_study({}), "platform": platform}, 300e-9 + 4 * 335e-9 + MEGABYTE / 12.3e9)


class Presets(NodeTest):
    def test_a_time_within_a_node_is_the_same_on_all(self):
        study = scenario(platform=["edr", "hdr", "ndr", "ethernet_100g"], ranks=6, ranks_per_node=6,
                         algorithm="ring", size=["8B", "48KiB", "3MiB"])
        self.assertEqual(len(set(self.times(study, "--no-verify"))), 3)

    def test_a_faster_network_is_no_slower_on_full_nodes(self):
        study = scenario(platform=["ndr", "ethernet_100g"], ranks=128, ranks_per_node=32,
                         algorithm="rabenseifner", size="32KiB")
        fast, slow = self.times(study, "--no-verify")
        self.assertLess(fast, slow)


def draw_node(generator):
    inner = {"bandwidth": f"{generator.uniform(1, 50):.1f}GB/s",
             "latency": f"{generator.choice([0, 80, 900])}ns",
             "shared": generator.random() < 0.15,
             "handshake": f"{generator.choice([0, 700])}ns",
             "send_overhead": f"{generator.choice([0, 60])}ns", "receive_overhead": 0,
             "eager_limit": generator.choice([0, 4096])}
    if generator.random() < 0.7:
        inner["total_bandwidth"] = f"{generator.uniform(2, 80):.1f}GB/s"
    return {"inner": inner, "reduce_rate": generator.choice([None, "3GB/s", "400GB/s"]),
            "copy_rate": generator.choice([None, "8GB/s"])}


def draw_network(generator):
    topology = generator.choice([
        {"topology": "star", "hosts": 12},
        {"topology": "fat_tree", "down": [2, 2, 3], "up": [generator.choice([1, 2]), 1, 1]},
        {"topology": "torus", "dimensions": [4, 3]},
        {"topology": "dragonfly", "groups": 2, "chassis": 1, "routers": 3, "hosts_per_router": 2}])
    return {**topology, "bandwidth": f"{generator.uniform(1, 50):.1f}GB/s",
            "latency": f"{generator.choice([0, 300, 2000])}ns", "nics": generator.choice([1, 1, 2, 3]),
            "message_rate": generator.choice([None, 5e6]), "eager_limit": generator.choice([0, 8192]),
            "send_overhead": f"{generator.choice([0, 200])}ns", "handshake": f"{generator.choice([0, 2])}us",
            "size_factors": generator.choice([[], [{"from": 512, "latency": 0.5, "bandwidth": 1.5}]])}


class Properties(NodeTest):
    def test_no_time_is_below_the_bound_and_no_link_is_overfilled(self):
        resources = set()
        for seed in range(16):
            generator = random.Random(seed)
            study = scenario(platform={**draw_network(generator), **draw_node(generator)},
                             ranks=generator.randint(4, 12), ranks_per_node=generator.choice([1, 2, 3, 5, 12]),
                             placement=generator.choice(["block", "cyclic", "random"]), seed=seed, root=3,
                             collective="all", algorithm="all", size=generator.choice([96, "24KiB", "768KiB"]))
            for row in self.rows(study, "--explain", "--no-verify", "--jobs", "1"):
                if not row["time_s"]:
                    continue
                with self.subTest(seed=seed, point=row["point"]):
                    explanation = row["explanation"]
                    self.assertLessEqual(explanation["lower_bound_s"], row["time_s"] * (1 + 1e-9))
                    self.assert_close(sum(explanation["split"].values()), row["time_s"])
                    for link in explanation["busiest_links"]:
                        self.assertLessEqual(link["utilisation"], 1 + 1e-6, link["link"])
                    resources.add(explanation.get("bound_by", "none").split()[0])
        self.assertLessEqual({"latency", "adapters", "bandwidth", "memory"}, resources)

    def test_the_uplinks_of_a_tapered_tree_bound_an_alltoall(self):
        tree = {"topology": "fat_tree", "down": [4, 2], "up": [1, 1]}
        study = {**make_alltoall(tree, 8, 1), "algorithm": ["linear", "pairwise_shifted", "bruck"]}
        for row in self.rows(study, "--explain", "--no-verify"):
            explanation = row["explanation"]
            self.assertEqual(explanation["bound_by"], "uplinks of level 1 above host0")
            self.assert_close(explanation["lower_bound_s"], 16 * MEGABYTE / RATE)
            self.assertGreaterEqual(row["time_s"], explanation["lower_bound_s"])

    def test_segmenting_a_message_never_beats_its_path(self):
        for seed in range(8):
            generator = random.Random(seed)
            platform = {**draw_network(generator), **draw_node(generator), "size_factors": []}
            ranks_per_node = 1 + seed % 2
            rate = (platform["inner"] if ranks_per_node == 2 else platform)["bandwidth"]
            # A host with several cables has several paths.
            platform.update(topology="star", hosts=2)
            for key in ("down", "up", "dimensions", "groups", "chassis", "routers", "hosts_per_router"):
                platform.pop(key, None)
            study = {**make_study({}, ranks_per_node=ranks_per_node), "platform": platform,
                     "algorithm": ["all", "auto", {"name": "chain", "segment": [1024, 4096, 65536]}]}
            times = [time for time in self.times(study, "--no-verify") if time]
            path_time = MEGABYTE / (float(rate.removesuffix("GB/s")) * 1e9)
            self.assertGreaterEqual(min(times), path_time * (1 - 1e-12), seed)

    def test_a_time_within_a_node_does_not_depend_on_the_network(self):
        for seed in range(4):
            generator = random.Random(seed)
            node = draw_node(generator)
            first, second = (
                self.times(scenario(platform={**draw_network(generator), **node}, ranks=6, ranks_per_node=6,
                                    collective="all", algorithm="all", size=["96B", "48KiB"]), "--no-verify")
                for _ in range(2))
            self.assertEqual(first, second)


class Smpi(NodeTest):
    def test_it_has_the_same_nodes_adapters_and_protocol_costs(self):
        platform = {"preset": "hdr", "down": [2, 2], "nics": 2, "header_bytes": 16, "routing": "static",
                    "inner": {"total_bandwidth": "25GB/s"}}
        study = scenario(platform=platform, ranks=12, ranks_per_node=4, size=["96B", "384KiB"],
                         algorithm=["ring", "recursive_doubling", "two_level"])
        simulated = self.times(study, "--no-verify")
        for actual, expected in zip(self.times(study, "--no-verify", "--backend", "smpi"), simulated, strict=True):
            self.assertAlmostEqual(actual, expected, delta=0.01 * expected)
