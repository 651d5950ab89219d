"""Routing policies, the topologies that need them, and fabrics read from a site's files."""

import random
import statistics

from harness import CommandTest, scenario

BANDWIDTH = 1e9
LINKS = {"bandwidth": "1GB/s", "latency": "1ns"}
BLOCK_BYTES = 1_000_000


def make_tree(down, up, **keys):
    return {"topology": "fat_tree", "down": down, "up": up, **LINKS, **keys}


def make_alltoall(platform, ranks, **keys):
    return scenario(**{"platform": platform, "ranks": ranks, "collective": "alltoall",
                       "algorithm": "linear", "size": BLOCK_BYTES, **keys})


def make_shift(platform, ranks, distance, **keys):
    """Each rank sends one block to the rank `distance` after it."""
    counts = [[BLOCK_BYTES * (to == (rank + distance) % ranks) for to in range(ranks)]
              for rank in range(ranks)]
    return make_alltoall(platform, ranks, collective="alltoallv", datatype="byte", op=None, size=None,
                         counts=counts, **keys)


def list_tree_cables(down, up, parallel):
    """The cables of a generated fat tree, each as the names of a child and its parent."""
    block_count, copy_count = 1, 1
    for children in down:
        block_count *= children
    cables = []
    for level, (children, parents, cable_count) in enumerate(zip(down, up, parallel)):
        for block in range(block_count):
            for copy in range(copy_count):
                child = f"l{level}s{block * copy_count + copy}" if level else f"node{block}"
                for parent in range(parents):
                    index = (block // children * parents + parent) * copy_count + copy
                    cables += [(child, f"l{level + 1}s{index}")] * cable_count
        block_count //= children
        copy_count *= parents
    return cables


def format_slurm(cables):
    children = {}
    for child, parent in cables:
        children.setdefault(parent, []).append(child)
    return "".join(f"SwitchName={name} {'Nodes' if 'node' in names[0] else 'Switches'}={','.join(names)}\n"
                   for name, names in children.items())


def format_dump(cables, uplink_rate="4xHDR"):
    """ibnetdiscover lists nodes in the order in which it finds them, so these are shuffled."""
    names = sorted({name for cable in cables for name in cable})
    random.Random(1).shuffle(names)
    ids = {name: f"{'H' if 'node' in name else 'S'}-{index:016x}" for index, name in enumerate(names)}
    ports = {name: [] for name in names}
    for child, parent in cables:
        rate = "4xHDR" if "node" in child else uplink_rate
        ports[child].append((parent, len(ports[parent]) + 1, rate))
        ports[parent].append((child, len(ports[child]), rate))
    lines = []
    for name in names:
        kind, description = ("Ca", f"{name} mlx5_0") if "node" in name else ("Switch", name)
        lines += ["", "vendid=0x2c9", f'{kind}\t40 "{ids[name]}"\t\t# "{description}"']
        lines += [f'[{port}]\t"{ids[peer]}"[{peer_port}]\t\t# "{peer}" lid 1 {rate}'
                  for port, (peer, peer_port, rate) in enumerate(ports[name], 1)]
    return "\n".join(lines) + "\n"


class FabricTest(CommandTest):
    def get_loads(self, study):
        """Each time, as a multiple of one block's time on one cable."""
        return [time * BANDWIDTH / BLOCK_BYTES for time in self.times(study, "--no-verify")]


class Routing(FabricTest):
    def test_the_fullest_ecmp_link_follows_balls_in_bins(self):
        # The hosts of one leaf send to those of the other, and get no reply.
        for uplinks, queue_pairs, expected in [(8, 1, 2.6), (32, 1, 3.5), (32, 4, 2.2), (32, 16, 1.55)]:
            routing = {"policy": "ecmp", "queue_pairs": queue_pairs, "seed": "1..60"}
            study = make_shift(make_tree([uplinks, 2], [1, uplinks], routing=routing), 2 * uplinks, uplinks)
            study["counts"][uplinks:] = [[0] * (2 * uplinks)] * uplinks
            with self.subTest(uplinks=uplinks, queue_pairs=queue_pairs):
                self.assertAlmostEqual(statistics.mean(self.get_loads(study)), expected, delta=0.08 * expected)

    def test_repeats_draw_new_ecmp_seeds(self):
        study = make_shift(make_tree([8, 2], [1, 8], routing="ecmp"), 16, 8, repeats=12)
        spread = self.rows(study)[0]["spread"]
        self.assertGreater(spread["max_s"], 1.2 * spread["min_s"])

    def test_an_adaptive_tree_reaches_the_cut_bound_at_every_taper(self):
        uplinks = [8, 7, 5, 4, 1]
        tree = make_tree([8, 4], [[1, count] for count in uplinks], routing="adaptive")
        for count, load in zip(uplinks, self.get_loads(make_alltoall(tree, 32))):
            bound = max(31, 8 * 24 / count)
            self.assertTrue(bound <= load <= 1.1 * bound, (count, load, bound))

    def test_adaptive_routes_avoid_slow_and_failed_links(self):
        def get_load(*links):
            slow_links = [{"name": name, "speed": speed} for name, speed in links]
            tree = make_tree([8, 2], [1, 8], routing="adaptive", slow_links=slow_links)
            return self.get_loads(make_shift(tree, 16, 8))[0]

        self.assertAlmostEqual(get_load(("switch1.0=switch2.3", 0.5)), 8 / 7.5, places=3)
        self.assertAlmostEqual(get_load(("switch1.0=switch2.3", 0)), 8 / 7, places=3)
        # Only six spines reach both leaves.
        self.assertAlmostEqual(get_load(("switch1.0=switch2.3", 0), ("switch1.1=switch2.4", 0)), 8 / 6, places=3)

    def test_only_static_routes_stop_at_a_failed_link(self):
        for shape, link in [(make_tree([2, 2], [1, 2]), "switch1.0=switch2.0"),
                            ({"topology": "torus", "dimensions": [4], **LINKS}, "host0=host1")]:
            platform = {**shape, "slow_links": [{"name": link, "speed": 0}],
                        "routing": ["static", "ecmp", "adaptive"]}
            rows = self.rows(make_alltoall(platform, 4), status=1)
            self.assertEqual([row["verdict"] for row in rows], ["failed", "passed", "passed"])

    def test_a_host_that_is_cut_off_fails_under_every_routing(self):
        tree = make_tree([2, 2], [1, 2], routing=["ecmp", "adaptive"],
                         slow_links=[{"name": f"switch1.0=switch2.{spine}", "speed": 0} for spine in (0, 1)])
        for row in self.rows(make_alltoall(tree, 4), status=1):
            self.assertIn("switch1.0", row["reason"])

    def test_adaptive_dragonflies_take_detours_but_respect_the_cut(self):
        # Eight groups of eight hosts each send to the next group, over one cable or seven.
        for shape in [{"topology": "dragonfly", "groups": 8, "chassis": 1, "routers": 8, "hosts_per_router": 1,
                       "router_links": 8},
                      {"topology": "dragonfly_plus", "groups": 8, "leaves": 2, "spines": 7, "hosts_per_leaf": 4,
                       "group_links": 1}]:
            static, adaptive = self.get_loads(make_shift({**shape, **LINKS, "routing": ["static", "adaptive"]}, 64, 8))
            self.assertAlmostEqual(static, 8, places=3)
            self.assertTrue(8 / 7 <= adaptive <= 3.5, (shape, adaptive))


class Topologies(FabricTest):
    def test_each_level_has_its_own_bandwidth(self):
        tree = make_tree([2, 2, 2], [1, 2, 2], uplink_bandwidths=["500MB/s", "250MB/s"])
        study = scenario(platform=tree, ranks=2, placement=[[0, 1], [0, 2], [0, 4]], collective="bcast",
                         algorithm="binomial", size=BLOCK_BYTES)
        self.assertEqual([round(load, 3) for load in self.get_loads(study)], [1, 2, 4])

    def test_a_rail_is_one_switch_wide(self):
        def count_hops(distance, rail_optimized):
            tree = make_tree([4, 2], [1, 4], nics=2, rail_optimized=rail_optimized, latency="1s",
                             inner={"bandwidth": "1GB/s", "latency": "1ns"})
            return round(self.times(make_shift(tree, 8, distance, ranks_per_node=2))[0])

        # A shift by two ranks keeps each rank's adapter, and a shift by three changes it.
        self.assertEqual([count_hops(2, True), count_hops(3, True), count_hops(3, False)], [2, 4, 2])

    def test_sharp_serves_every_topology_with_switches(self):
        self.write("site.conf", "SwitchName=a Nodes=n[1-5]\nSwitchName=b Nodes=n[6-7]\n"
                                "SwitchName=top Switches=a,b Nodes=n[8-12]\n")
        for shape in [{"topology": "dragonfly", "groups": 3, "chassis": 2, "routers": 3, "hosts_per_router": 1},
                      {"topology": "dragonfly_plus", "groups": 3, "leaves": 2, "spines": 2, "hosts_per_leaf": 2,
                       "group_links": 1},
                      make_tree([4, 3], [1, 4], nics=2, rail_optimized=True), {"file": "site.conf"}]:
            platform = {**shape, **LINKS, "sharp": "quantum", "routing": ["static", "ecmp", "adaptive"]}
            study = scenario(platform=platform, ranks=12, algorithm=None, chain=["sharp", "auto"], size="64B")
            for row in self.rows(study):
                self.assertEqual((row["verdict"], row["served_by"]), ("passed", "sharp"), shape)


class SiteFabrics(FabricTest):
    def test_a_regular_tree_gives_the_times_of_the_generated_one(self):
        for down, up, parallel in [([4, 3], [1, 3], [1, 1]), ([3, 2, 2], [1, 2, 3], [1, 1, 1]),
                                   ([3, 2, 2], [1, 2, 2], [1, 2, 2])]:
            cables = list_tree_cables(down, up, parallel)
            platforms = [{"topology": "fat_tree", "down": down, "up": up, "parallel": parallel},
                         {"file": self.write("site.conf", format_slurm(cables)), "uplink_cables": parallel[-1]},
                         {"file": self.write("dump.txt", format_dump(cables))}]
            generated, slurm, dump = (
                self.times(make_alltoall({"preset": "hdr", **platform, "routing": ["static", "adaptive"]}, 12,
                                         algorithm=["linear", "pairwise_shifted"], placement=["block", "random"]))
                for platform in platforms)
            for expected, *actual in zip(generated, slurm, dump, strict=True):
                for time in actual:
                    self.assert_close(time, expected)

    def test_a_dump_gives_each_cable_its_rate(self):
        self.write("dump.txt", format_dump(list_tree_cables([1, 2], [1, 1], [1, 1]), uplink_rate="4xEDR"))
        self.assertAlmostEqual(self.get_loads(make_shift({"file": "dump.txt", **LINKS}, 2, 1))[0], 2, places=3)

    def test_host_files_use_the_names_of_the_site(self):
        self.write("site.conf", "# racks\r\nswitchname=a nodes=gpu[08-10],\\\r\n  login\r\n"
                                "SwitchName=b\tNodes=cpu[1-2] LinkSpeed=100\r\nSwitchName=top Switches=a,b\r\n")
        platform = {"file": "site.conf", **LINKS, "latency": "1s"}
        for hosts, hop_count in [("gpu10\nlogin\n", 2), ("gpu10\ncpu1\n", 4)]:
            study = make_shift(platform, 2, 1, placement={"hosts": self.write("hosts.txt", hosts)})
            self.assertEqual(round(self.times(study)[0]), hop_count)
        self.write("hosts.txt", "gpu10\ngpu11\n")
        self.assert_refused(study, "gpu11")

    def test_damaged_files_get_the_line_and_the_cause(self):
        leaf = "SwitchName=a Nodes=n[1-3]\n"
        switch = 'Switch 8 "S-01" # "leaf"\n[1] "H-02"[1] # "n1 mlx5_0" lid 2 4xHDR\n'
        for text, *pieces in [
                (leaf + "SwitchName=b Nodes=n[4-\n", "line 2", "bracket"),
                (leaf + "SwitchName=b Nodes=n[9-4]\n", "line 2", "[9-4]"),
                (leaf + "SwitchName=b Nodes=n[1-999999999]\n", "line 2", "limit"),
                (leaf + "SwitchName=b Nods=n4\n", "line 2", "Nodes"),
                (leaf + "SwitchName=top Switches=a,c\n", "line 2", '"c"'),
                (leaf + leaf, "line 2", "already defined on line 1"),
                (leaf + "SwitchName=b Nodes=n4\n", "line 2", '"n4" is disconnected'),
                (switch + '[2] "H-03\n', "line 3", "identifier"),
                (switch + '[1] "H-03"[1]\n', "line 3", "line 2"),
                (switch + '[2] "S-09"[1] # "spine"\n', "line 3", "truncated"),
                (switch + 'Ca 1 "H-05" # "n5 mlx5_0"\n', "line 3", '"n5" is disconnected')]:
            with self.subTest(text=text):
                self.write("fabric.txt", text)
                self.assert_refused(scenario(platform={"preset": "hdr", "file": "fabric.txt"}, ranks=1),
                                    "fabric.txt", *pieces)
