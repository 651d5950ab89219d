#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "collsim/support/units.hpp"

namespace collsim::workloads {

/// The fields and attributes of a Chakra node that a replay uses.
struct ChakraNode {
  enum class Type : std::uint8_t { other, metadata, compute, send, receive, collective };

  std::uint64_t id = 0;
  Type type = Type::other;
  std::uint64_t duration_microseconds = 0;
  std::vector<std::uint64_t> data_dependencies;
  std::vector<std::uint64_t> control_dependencies;
  bool is_cpu_op = false;
  bool is_from_pytorch = false;
  std::optional<Count> comm_type;
  std::optional<Count> comm_source;
  std::optional<Count> comm_destination;
  Count comm_size = 0;
  Count comm_tag = 0;
  Count flop_count = 0;
  Count tensor_size = 0;
  std::string group_name;
  /// Of the metadata node that defines process groups: its `inputs.values`.
  std::string group_definitions;
};

/// Decodes a file of one rank, which may be gzip-compressed. Throws an InputError with the byte
/// offset of a damaged record.
void for_each_chakra_node(const std::string& path,
                          const std::function<void(const ChakraNode&)>& visit);

}  // namespace collsim::workloads
