#pragma once

#include <string>
#include <vector>

// Good input for each parser, which between them use most of its syntax.
namespace collsim::testing::samples {

using Texts = std::vector<std::string>;

inline const Texts datatypes{"vector(3, 1, 2, contiguous(2, int32))",
                             "resized(hvector(2,2,-24,float64),-8,64)",
                             "struct([1,2],[0,16],[int8,indexed([1,0,2],[4,9,0],float32)])"};

inline const Texts selections{"ring", "double_binary_tree(segment=64KiB)",
                              "multi_leader(across=radix_rabenseifner(radix=3), allgather=ring)"};

inline const Texts chains{
    "fca(min_ranks=2,payload_limit=1KiB),sharp(max_size=1MiB),auto",
    "shmem:ucc(hierarchy=yes,team_time=1us),knomial(radix=8)!ucc:post@3",
    "sharp(collectives=allreduce+bcast,modes=blocking)!sharp:mid_flight@switch"};

inline const Texts cases{
    "allreduce/ring ranks=3 count=2 type=int32 op=sum in_place=yes mode=persistent seed=7",
    "alltoallv/linear ranks=2 counts=1,2,3,4 type=vector(2,1,2,int8) scattered=yes nodes=0,1",
    "neighbor_alltoallv/direct ranks=4 topology=cart(2p,2) counts=1,2,0,4",
    "neighbor_allgather ranks=2 topology=dist_graph([1,null,0],[0]/[1,0],[0]) count=1",
    "reduce_scatter ranks=2+3 count=5 spread=uneven type=int32 op=max sequel=yes",
    "bcast/auto ranks=3 root=1 count=2 type=int32 other_type=vector(1,1,1,int32) calls=2 "
    "chain=sharp switches=0,0,1/2,2,-1//yes/yes/256/4/1e-07/1e-07/1e+10/4096/1e+10"};

inline const Texts logs{
    "# OSU MPI Multiple Bandwidth / Message Rate Test v5.8\n# [ pairs: 2 ] [ window size: 64 ]\n"
    "# Size MB/s Messages/s\n8 64.00 8000000.00\n"
    "[1,0]<stdout>:# OSU MPI Barrier Latency Test v5.8\n0: # Avg Latency(us)\n[0] 3.25\n",
    "# Intel(R) MPI Benchmarks 2019 Update 6, MPI-1 part\n# Calling sequence was:\n# IMB-MPI1 "
    "-sync off\n"
    "# Benchmarking Multi-PingPong\n# ( 2 groups of 2 processes each running simultaneous )\n"
    "# Group 0: 0 2\n# Group 1: 1 3\n# ( 1 additional process waiting in MPI_Barrier)\n"
    "Group #bytes #repetitions t[usec] Mbytes/sec\n0 8 10 2.00 4.00\n"
    "# Benchmarking Reduce_scatter\n# #processes = 4\n"
    " #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n 64 1000 4.1 6.2 5.0\n",
    "# Rank 0 Pid 7 on a device 0\n# Rank 1 Pid 8 on b device 0\n"
    "# size count type redop time algbw busbw\n4096 1024 float sum 20.5 0.20 0.20\n"
    "# Collective test starting: all_gather_perf\n"
    "# Rank 0 Group 0 Pid 7 on a device 0\n# Rank 1 Group 0 Pid 8 on b device 0\n"
    "# size count type redop time algbw busbw\n4096 512 float none 20.5 0.20 0.10\n"};

inline const Texts tables{
    "system,library,benchmark,algorithm,ompi_alg_id,nodes,ppn,bytes,median_us,mb_per_s\n"
    "a,mpich,allgather,brucks,,4,2,64,7.5,\na,ompi,bcast,,5,4,1,8,1,\na,,bw,,,2,1,8,,9.5\n",
    "Title;;\ncollective;algorithm;ranks;nodes;bytes;Time (us)\n"
    "bcast;\"knomial(radix=3)\";8;2;1.024;1.400,5\n"};

inline const Texts results{
    R"({"format": 1, "name": "n", "points": 3, "shard": {"number": 1, "count": 2}, "results": [
  {"index": 0, "point": {"variant": "a", "size": 8, "algorithm": "ring"}, "collective": "allreduce",
   "algorithm": "ring", "parameters": {"segment": 0}, "variant": "a", "ranks": 4, "size": 8, "calls": 2,
   "time_s": 1e-5, "messages": 24, "served_by": "ring", "verdict": "passed", "call_ends_s": [4e-6, 1e-5],
   "declined": [{"component": "sharp", "reason": "no tree"}],
   "spread": {"repeats": 3, "min_s": 1e-6, "max_s": 2e-5, "mean_s": 1e-5, "stddev_s": 1e-6},
   "explanation": {"lower_bound_s": 2e-6, "busiest_links": [{"link": "l", "bytes": 8, "utilisation": 0.1}],
     "split": {"latency_s": 1e-5, "transfer_s": 0, "contention_s": 0, "host_s": 0, "waiting_s": 0}}},
  {"index": 1, "point": {"variant": "b", "size": 8, "algorithm": "ring"}, "collective": "allreduce",
   "algorithm": "ring", "variant": "b", "ranks": 4, "size": 8, "time_s": 2e-5, "messages": 1,
   "served_by": "ring", "declined": [], "verdict": "unchecked"},
  {"index": 2, "point": {"variant": "b", "size": 16, "algorithm": "linear"}, "collective": "allreduce",
   "algorithm": "linear", "variant": "b", "ranks": 4, "size": 16, "time_s": null, "messages": 0,
   "served_by": "", "declined": [], "verdict": "failed", "failure": "deadlock", "reason": "r"}]})"};

inline const Texts scenarios{
    R"({"platform": {"topology": "fat_tree", "down": [2, 2], "up": [[1, 2], [1, 1]], "bandwidth": "1GB/s",
  "latency": "1us", "inner": {"bandwidth": "1GB/s", "latency": "1ns"}, "background": {"load": 0.1},
  "size_factors": [{"from": 8, "latency": 2}], "slow_hosts": [{"host": 1, "speed": 0.5}]},
  "ranks": 2, "collective": "alltoallv", "algorithm": {"name": "linear"}, "counts": [[1, 2], [3, 4]],
  "placement": {"hosts": [0, "1..3"]}, "arrivals": [0, "1us"], "variants": {"v": {"seed": 1}}})",
    R"({"platform": {"preset": "hdr", "sharp": {"generation": "quantum", "payload": 256, "window": 2}}, // why
  "ranks": "2..4 x2", "ranks_per_node": 2, "collective": "allreduce", "size": "8B..16B", "calls": 2,
  "chain": ["ucc", {"name": "sharp", "max_size": ["1MiB", 8], "modes": ["blocking"]}, "auto"],
  "faults": [{"component": "ucc", "stage": "post", "on": 1}, "sharp:mid_flight@switch"]})",
    R"({"platform": [{"topology": "torus", "dimensions": [3, 2], "bandwidth": "1Gbps", "latency": 1e-6},
  {"topology": "dragonfly", "groups": 2, "chassis": 2, "routers": 2, "hosts_per_router": 1,
   "bandwidth": "1Gbps", "latency": 0}], "groups": [2, 3], "collective": "reduce", "root": 1, "size": 8,
  "datatype": "int32", "op": "max", "placement": "random", "repeats": 2, "mode": "persistent",
  "noise": {"period": "1ms", "pause": "1us"}, "arrivals": {"distribution": "straggler", "delay": "1us"}})",
    R"({"platform": "edr", "ranks": 8, "collective": "shmem_reduce", "size": 8, "communicators": 2,
  "active_set": {"start": 1, "log_stride": 1, "size": 3}, "model": "loggp", "name": "n",
  "algorithm": {"name": "radix_rabenseifner", "radix": "2..3"}})"};

inline const Texts platforms{
    R"(<?xml version='1.0'?><!-- a <platform> --><platform version='4.1'>
<cluster id='c' prefix='n' suffix='' radical='0-2,5' speed='1Gf' bw='1GBps' lat='1us'
  topology='FAT_TREE' topo_parameters='2;2,2;1,2;1,1' loopback_bw='1GBps'/></platform>)",
    R"(<platform version='4.1'><config><prop id='network/model' value='CM02'/></config>
<zone id='z' routing='Floyd'><host id='a' speed='1Gf'/><link id='l' bandwidth='1Bps' latency='0s'/>
<cluster id='c' radical='0-7' topology='DRAGONFLY' topo_parameters='2,1;2,1;2,1;1'/>
<cluster id='t' radical='0-5' topology='TORUS' topo_parameters='3,2'/></zone></platform>)"};

}  // namespace collsim::testing::samples
