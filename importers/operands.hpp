#pragma once

#include "collsim/core/arguments.hpp"

namespace collsim::importers {

/// The members of whichever struct of arguments a call has. A bcast's data is its output.
struct Operands {
  Slice input;
  Slice output;
  const Blocks* input_blocks = nullptr;  ///< Null if the input is one block.
  const Blocks* output_blocks = nullptr;
  Rank root = 0;
  /// These two are of a neighbourhood collective.
  const VirtualTopology* topology = nullptr;
  Count block_length = 0;

  /// `call` must outlive the operands.
  explicit Operands(const Invocation& call) {
    const auto read_members = [this](const auto& arguments) {
      if constexpr (requires { arguments.input; }) {
        read_buffer(arguments.input, input, input_blocks);
        read_buffer(arguments.output, output, output_blocks);
      }
      if constexpr (requires { arguments.data; }) output = arguments.data;
      if constexpr (requires { arguments.root; }) root = arguments.root;
      if constexpr (requires { arguments.topology; }) {
        topology = arguments.topology;
        block_length = arguments.block_length;
      }
    };
    std::visit(read_members, call.arguments);
  }

 private:
  static void read_buffer(const Slice& buffer, Slice& whole, const Blocks*& /*blocks*/) {
    whole = buffer;
  }
  static void read_buffer(const Blocks& buffer, Slice& whole, const Blocks*& blocks) {
    whole = buffer.whole();
    blocks = &buffer;
  }
};

}  // namespace collsim::importers
