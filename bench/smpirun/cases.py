"""The simulations that compare.py times, as collsim and as smpirun are asked for them."""

import math
import random
from dataclasses import dataclass

KIB = 1 << 10
MIB = 1 << 20

# SMPI's own implementation of each of our algorithms.
BUILT_IN = {
    ("allreduce", "recursive_doubling"): "rdb",
    ("allreduce", "ring"): "lr",
    ("allreduce", "rabenseifner"): "rab_rdb",
    ("alltoall", "pairwise_xor"): "pair",
    ("alltoall", "linear"): "basic_linear",
    ("allgather", "ring"): "NTSLR",  # Its "ring" sends straight to every rank.
    ("bcast", "binomial"): "binomial_tree",
}


@dataclass(frozen=True)
class Shape:
    hosts: int
    keys: dict
    xml: str


def fat_tree(down, up):
    lists = ";".join(",".join(map(str, row)) for row in (down, up, [1] * len(down)))
    return Shape(math.prod(down), {"topology": "fat_tree", "down": down, "up": up},
                 f'topology="FAT_TREE" topo_parameters="{len(down)};{lists}"')


def dragonfly(groups, chassis, routers, hosts):
    keys = {"topology": "dragonfly", "groups": groups, "chassis": chassis, "routers": routers,
            "hosts_per_router": hosts}
    return Shape(groups * chassis * routers * hosts, keys,
                 f'topology="DRAGONFLY" topo_parameters="{groups},1;{chassis},1;{routers},1;{hosts}"')


@dataclass(frozen=True)
class Case:
    collective: str
    algorithm: str
    ranks: int
    size: int
    shape: Shape
    spread: float = 0
    scattered: bool = False
    ranks_per_node: int = 1
    model: str = "flow"

    def arrivals(self):
        generator = random.Random(1)
        return [generator.uniform(0, self.spread) for _ in range(self.ranks)] if self.spread else []

    def nodes(self):
        count = self.ranks // self.ranks_per_node
        hosts = range(self.shape.hosts)
        return random.Random(1).sample(hosts, count) if self.scattered else hosts[:count]

    def scenario(self):
        # SMPI adds 16 bytes to every message.
        platform = {**self.shape.keys, "bandwidth": "100Gbps", "latency": "500ns", "header_bytes": 16}
        scenario = {"platform": platform, "collective": self.collective, "ranks": self.ranks,
                    "algorithm": self.algorithm, "size": f"{self.size}B"}
        if self.ranks_per_node > 1:
            scenario["ranks_per_node"] = self.ranks_per_node
            platform["inner"] = {"bandwidth": "20GB/s", "latency": "200ns"}
        if self.spread:
            scenario["arrivals"] = self.arrivals()
        if self.scattered:
            scenario["placement"] = self.nodes()
        return scenario

    def platform_xml(self):
        inner = 'loopback_bw="20GBps" loopback_lat="200ns"' if self.ranks_per_node > 1 else ""
        return f"""<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="c" prefix="host" suffix="" radical="0-{self.shape.hosts - 1}" speed="1Gf"
           bw="100Gbps" lat="500ns" {inner} {self.shape.xml}/>
</platform>
"""

    def host_file(self):
        return "".join(f"host{node}\n" * self.ranks_per_node for node in self.nodes())


TREE_256 = fat_tree([16, 16], [1, 8])
TREE_1K = fat_tree([32, 32], [1, 16])
TREE_4K = fat_tree([16, 16, 16], [1, 8, 16])
TREE_16K = fat_tree([32, 32, 16], [1, 16, 32])
TREE_64K = fat_tree([64, 32, 32], [1, 32, 32])
TREE_1M = fat_tree([128, 128, 64], [1, 8, 8])

BASIC = {
    "doubling_4k": Case("allreduce", "recursive_doubling", 4096, 8, TREE_4K),
    "doubling_16k": Case("allreduce", "recursive_doubling", 16384, 8, TREE_16K),
    "ring": Case("allreduce", "ring", 1024, MIB, TREE_1K),
    "pairwise": Case("alltoall", "pairwise_xor", 1024, 4 * KIB, TREE_1K),
    "linear": Case("alltoall", "linear", 256, 4 * KIB, TREE_256),
}

TWELVE = {
    **BASIC,
    "ring_spread": Case("allreduce", "ring", 256, MIB, TREE_256, spread=1e-5),
    "linear_spread": Case("alltoall", "linear", 128, 64 * KIB, fat_tree([16, 8], [1, 8]), spread=1e-5),
    "bcast": Case("bcast", "binomial", 8192, MIB, fat_tree([32, 16, 16], [1, 16, 16])),
    "rabenseifner": Case("allreduce", "rabenseifner", 2048, 4 * MIB, fat_tree([16, 16, 8], [1, 8, 16])),
    "allgather_scattered": Case("allgather", "ring", 1000, KIB, TREE_1K, scattered=True),
    "doubling_16_per_node": Case("allreduce", "recursive_doubling", 4096, 64 * KIB, TREE_256,
                                 ranks_per_node=16),
    "pairwise_dragonfly": Case("alltoall", "pairwise_xor", 512, 4 * KIB, dragonfly(4, 4, 8, 4)),
}

# Too large for smpirun. They are set beside its time for LARGE_YARDSTICK.
LARGE = {
    "doubling_64k": Case("allreduce", "recursive_doubling", 1 << 16, 8, TREE_64K),
    "doubling_1m_loggp": Case("allreduce", "recursive_doubling", 1 << 20, 8, TREE_1M, model="loggp"),
    "ring_100k": Case("allreduce", "ring", 100_000, 1024 * MIB, TREE_1M),
}
LARGE_YARDSTICK = "doubling_16k"

# The second of each pair has about ten times the messages, or more, on the same platform.
GROWTH = {
    "ring_growth": [Case("allreduce", "ring", n, 8 * KIB * n, TREE_4K) for n in (1024, 3240)],
    "doubling_growth": [Case("allreduce", "recursive_doubling", n, 8, fat_tree([64, 64, 64], [1, 32, 64]))
                        for n in (1 << 15, 1 << 18)],
    "pairwise_growth": [Case("alltoall", "pairwise_xor", n, 4 * KIB, TREE_4K) for n in (1024, 4096)],
}

SETS = {"basic": BASIC, "twelve": TWELVE, "large": LARGE, "growth": GROWTH}
