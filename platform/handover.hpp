#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "collsim/platform/description.hpp"

// How another process gets a platform. `smpirun -platform libcollsim_smpi_platform.so` builds the
// description that it finds, encoded, in the environment. Its host file takes the names of
// Fabric::node_name, which include the switches of a star or a fat tree.
namespace collsim::platform {

inline constexpr const char* platform_variable = "COLLSIM_PLATFORM";

/// The speed of every host, in flop/s. Under SMPI, a `smpi/host-speed` of the same value makes a
/// program's computation take its real time.
inline constexpr double simgrid_host_speed = 1e9;

/// The cores of every host: enough that its ranks never compete for one.
inline constexpr int simgrid_core_count = 4096;

/// SMPI adds this to every message.
inline constexpr Bytes smpi_header{16};

/// A transfer from a rank's host to this one is memory traffic on the rank's node.
inline constexpr const char* memory_host_name = "collsim.memory";

/// SimGrid routes between hosts, so ranks that need links of their own need hosts of their own.
/// Given each rank's node, returns the lines of smpirun's host file: the first rank of "host3" is
/// on "host3", the second on "host3@1", and so on.
std::vector<std::string> name_rank_hosts(const Description& description,
                                         std::vector<std::string> node_names);
/// Whether `name_rank_hosts` changes any name on this platform.
bool needs_rank_hosts(const Description& description);
/// Removes what `name_rank_hosts` adds.
std::string get_node_of_rank_host(const std::string& name);

/// One line that keeps every bit of the description.
std::string encode_description(const Description& description);

/// Throws an InputError if `text` is not from `encode_description`.
Description decode_description(std::string_view text);

/// SimGrid's options ("name:value") for one of its network models. Those for "CM02" make a lone
/// message take exactly latency + bytes / bandwidth; the other models keep their own corrections.
std::vector<std::string> simgrid_options(std::string_view network_model);

}  // namespace collsim::platform
