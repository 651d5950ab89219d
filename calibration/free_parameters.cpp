#include "collsim/calibration/free_parameters.hpp"

#include <array>

#include <fmt/core.h>

#include "collsim/support/unit_text.hpp"

namespace collsim::calibration {
namespace {

std::string format_as_time(double value) { return format_time(Seconds{value}); }
std::string format_as_rate(double value) { return format_rate(BytesPerSecond{value}); }
std::string format_as_size(double value) { return fmt::format("{:.0f} B", value); }
std::string format_as_frequency(double value) { return fmt::format("{:.3g} M/s", value / 1e6); }

template <auto member>
double& access_member(Parameters& parameters) {
  return parameters.*member;
}

template <auto path, auto member>
double& access_path(Parameters& parameters) {
  return parameters.*path.*member;
}

template <auto member>
constexpr auto access_network = access_path<&Parameters::network, member>;
template <auto member>
constexpr auto access_inner = access_path<&Parameters::inner, member>;

/// Networks differ by orders of magnitude, so their first guesses are held only weakly.
constexpr double weak_prior = 0.01;
/// Nodes are far more alike, and a few rows with few ranks a node must not drive these to values
/// that compensate for other errors and then fail on full nodes.
constexpr double node_prior = 0.1;

constexpr std::string_view network_ping_pong =
    "a ping-pong between two nodes, from 1 B to 4 MiB (osu_latency)";
constexpr std::string_view node_ping_pong =
    "a ping-pong inside one node, from 1 B to 4 MiB (osu_latency, with --ranks-per-node 2)";

using enum Scope;
using Role = FreeParameter::Role;

constexpr auto free_parameters = std::to_array<FreeParameter>({
    {"bandwidth", access_network<&PathParameters::bandwidth>, format_as_rate, between_nodes,
     Role::path, weak_prior, network_ping_pong},
    {"latency", access_network<&PathParameters::latency>, format_as_time, between_nodes, Role::path,
     weak_prior, network_ping_pong},
    {"protocol time", access_network<&PathParameters::protocol_time>, format_as_time, between_nodes,
     Role::path, weak_prior, network_ping_pong},
    {"protocol size", access_network<&PathParameters::protocol_size>, format_as_size, between_nodes,
     Role::path, weak_prior, network_ping_pong},
    {"overhead", access_network<&PathParameters::overhead>, format_as_time, between_nodes,
     Role::general, weak_prior, "a stream of short messages between two nodes (osu_bw)"},
    {"message_rate", access_member<&Parameters::message_rate>, format_as_frequency, between_nodes,
     Role::limit, node_prior, "short messages from all ranks of a node at once (osu_mbw_mr)"},
    {"reduce_rate", access_member<&Parameters::reduce_rate>, format_as_rate, all_rows,
     Role::general, weak_prior, "allreduce with two forced algorithms, up to 16 MiB"},
    {"copy_rate", access_member<&Parameters::copy_rate>, format_as_rate, all_rows, Role::general,
     weak_prior, "allreduce with two forced algorithms, up to 16 MiB"},
    {"page_fault_rate", access_member<&Parameters::page_fault_rate>, format_as_rate, all_rows,
     Role::general, weak_prior,
     "a library's allreduce below and above 32 MiB, and name it with --library"},
    {"inner latency", access_inner<&PathParameters::latency>, format_as_time, within_node,
     Role::path, node_prior, node_ping_pong},
    {"inner bandwidth", access_inner<&PathParameters::bandwidth>, format_as_rate, within_node,
     Role::path, node_prior, node_ping_pong},
    {"inner protocol time", access_inner<&PathParameters::protocol_time>, format_as_time,
     within_node, Role::path, node_prior, node_ping_pong},
    {"inner protocol size", access_inner<&PathParameters::protocol_size>, format_as_size,
     within_node, Role::path, node_prior, node_ping_pong},
    {"inner overhead", access_inner<&PathParameters::overhead>, format_as_time, within_node,
     Role::general, node_prior,
     "a stream of short messages inside one node (osu_bw, with --ranks-per-node 2)"},
    {"inner total_bandwidth", access_member<&Parameters::total_bandwidth>, format_as_rate,
     within_node, Role::limit, 3 * node_prior,
     "allgather or alltoall of 1 MiB blocks on all cores of one node"},
});

}  // namespace

bool is_in_scope(const Measurement& row, Scope scope) {
  if (scope == between_nodes) return !row.layout.is_one_node();
  if (scope != within_node) return true;
  return row.layout.is_one_node() ||
         (row.pattern == Pattern::collective && row.layout.ranks_per_node > 1);
}

std::span<const FreeParameter> get_free_parameters() { return free_parameters; }

}  // namespace collsim::calibration
