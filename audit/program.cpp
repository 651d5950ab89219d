#include "collsim/audit/program.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "collsim/audit/program_data.hpp"
#include "collsim/audit/program_text.hpp"
#include "collsim/audit/program_topology.hpp"
#include "collsim/audit/program_types.hpp"
#include "collsim/audit/traits.hpp"
#include "collsim/core/call/rank_calls.hpp"
#include "collsim/mpi/native/arguments.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/support/mix.hpp"
#include "collsim/verify/reference/rank_buffers.hpp"

namespace collsim::audit {
namespace {

using fmt::arg;
using verify::Case;

/// The statements that make one rank's call.
class CallWriter {
 public:
  CallWriter(const Case& test, const Call& call, ProgramTypes& types)
      : call_{mpi::without_doubtful_poison(call, test.spec)},
        mode_{test.mode},
        function_{get_called_function(test)},
        uses_large_counts_{test.native.uses_large_counts},
        unread_type_{test.spec.type},
        types_{types} {}

  std::string text() && {
    using enum Collective;
    const Collective collective = call_.collective;
    const bool scatters = is_scatter(collective);
    const std::string from = call_.in_place && !scatters ? "MPI_IN_PLACE" : "send";
    const std::string into = call_.in_place && scatters ? "MPI_IN_PLACE" : "receive";
    if (collective == bcast) {
      add_side(into, call_.receive, false);
    } else if (is_reduction(collective)) {
      add_reduction(from, into);
    } else {
      add_side(from, call_.send,
               has_counts(collective) &&
                   (scatters || is_alltoall(collective) || is_neighbor_alltoall(collective)));
      add_side(into, call_.receive, has_counts(collective) && !scatters);
    }
    if (has_root(collective)) arguments_.push_back(root());
    arguments_.emplace_back("comm");
    if (mode_ == Mode::persistent) arguments_.emplace_back("MPI_INFO_NULL");
    if (mode_ != Mode::blocking) arguments_.emplace_back("request");
    return fmt::format("{}    {}({});\n", arrays_, function_, fmt::join(arguments_, ", "));
  }

 private:
  std::string root() const {
    if (call_.root == this_root) return "MPI_ROOT";
    return call_.root == null_root ? "MPI_PROC_NULL" : std::to_string(call_.root);
  }

  void add_reduction(const std::string& from, const std::string& into) {
    arguments_ = {from, into};
    if (has_counts(call_.collective)) {
      add_array("counts", call_.receive.counts);
    } else {
      arguments_.push_back(std::to_string(call_.receive.count));
    }
    arguments_.push_back(types_.handle(call_.receive.type));
    arguments_.push_back(call_.op.predefined() ? mpi_name(call_.op) : "op");
  }

  void add_side(const std::string& buffer, const Shape& given, bool has_blocks) {
    const std::string side = &given == &call_.send ? "send" : "receive";
    // A rank without neighbours passes arrays that are not read, since NULL may be refused.
    static constexpr std::array<Count, 1> zero{};
    const std::array unread_types{unread_type_};
    const bool lacks_neighbors = has_blocks && call_.topology != nullptr && given.counts.empty();
    const Shape shape = lacks_neighbors ? Shape{0, given.type, zero, zero, unread_types} : given;
    arguments_.push_back(buffer);
    if (has_blocks) {
      add_array(side + "_counts", shape.counts);
      add_array(side + "_displacements", shape.displacements);
    } else {
      arguments_.push_back(std::to_string(shape.count));
    }
    if (!has_block_types(call_.collective)) return arguments_.push_back(types_.handle(shape.type));
    arguments_.push_back(shape.types.empty() ? "NULL" : side + "_types");
    if (shape.types.empty()) return;
    arrays_ += fmt::format("    static MPI_Datatype {}_types[{}];\n", side, shape.types.size());
    for (std::size_t i = 0; i < shape.types.size(); ++i) {
      arrays_ += fmt::format("    {}_types[{}] = {};\n", side, i, types_.handle(shape.types[i]));
    }
  }

  /// Static, since a request may read it later.
  void add_array(const std::string& name, std::span<const Count> numbers) {
    arguments_.push_back(numbers.empty() ? "NULL" : name);
    if (numbers.empty()) return;
    const std::string_view wide_type = name.ends_with("counts") ? "MPI_Count" : "MPI_Aint";
    const bool is_wide =
        uses_large_counts_ ||
        (call_.collective == Collective::neighbor_alltoallw && wide_type == "MPI_Aint");
    arrays_ += fmt::format("    static const {} {}[] = {{{}}};\n", is_wide ? wide_type : "int",
                           name, fmt::join(numbers, ", "));
  }

  Call call_;
  Mode mode_;
  std::string function_;
  bool uses_large_counts_;
  Datatype unread_type_;
  ProgramTypes& types_;
  std::string arrays_;
  std::vector<std::string> arguments_;
};

std::string listed(const std::vector<std::string>& items) {
  return items.empty() ? "{{0}}" : fmt::format("{{{}}}", fmt::join(items, ", "));
}

std::string blocks_in_c(const verify::GuardedBuffer& buffer, ProgramTypes& types) {
  std::vector<std::string> blocks;
  for (const verify::GuardedBuffer::Block& block : buffer.blocks()) {
    blocks.push_back(
        fmt::format("{{{}, {}, &{}}}", block.displacement, block.count, types.layout(block.type)));
  }
  return listed(blocks);
}

/// A `struct part`.
std::string part_in_c(const CollectiveSpec& spec, const Call& call, EndpointId rank,
                      ProgramTypes& types) {
  const Count unit = value_size(spec);
  verify::Definition definition{spec};
  verify::TypeMaps maps;
  verify::RankBuffers buffers;
  buffers.lay_out(call, rank, definition, maps);
  const Count input = definition.contribution_size(rank).value / unit;
  std::vector<std::string> result;
  for (const verify::ResultSegment& segment : definition.result_of(rank)) {
    result.push_back(fmt::format("{{{}, {}, {}, {}}}", segment.first, segment.ranks,
                                 segment.offset / unit, segment.length / unit));
  }
  const std::optional<Bytes> input_at = buffers.in_place_offset();
  // With no result, an input in the receive buffer must stay as it is.
  if (result.empty() && input_at && !is_reduce_scatter(spec.collective)) {
    result.push_back(fmt::format("{{{}, 1, 0, {}}}", rank, input));
  }
  const std::string sent = blocks_in_c(buffers.send(), types);
  return fmt::format("{{{}, {}, {}, {}, {}}}", sent, blocks_in_c(buffers.receive(), types), input,
                     input_at ? input_at->value / unit : -1, listed(result));
}

struct Sections {
  std::string functions;
  std::string main_body;
};

Sections barrier_sections(const Case& test) {
  const EndpointId late = test.spec.root;
  const Group waiting = test.spec.membership_of(late).remote;
  constexpr auto calls = std::to_array<std::string_view>(
      {"MPI_Barrier(comm);",
       "MPI_Request request;\n  MPI_Ibarrier(comm, &request);\n  MPI_Wait(&request, "
       "MPI_STATUS_IGNORE);",
       "MPI_Request request;\n  MPI_Barrier_init(comm, MPI_INFO_NULL, &request);\n  "
       "MPI_Start(&request);\n  MPI_Wait(&request, MPI_STATUS_IGNORE);\n  "
       "MPI_Request_free(&request);"});
  return {.main_body = fmt::format(c_text::barrier, arg("late", late), arg("first", waiting.first),
                                   arg("last", waiting.first + waiting.size - 1),
                                   arg("call", calls[static_cast<std::size_t>(test.mode)]))};
}

Sections data_sections(const Case& test, bool compares_bits) {
  std::vector<Case> calls{test};
  if (test.has_sequel) calls.push_back(verify::sequel_of(test));
  ProgramTypes types{test.spec};
  std::string branches;
  std::string parts;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    const CollectiveSpec& spec = calls[i].spec;
    RankCalls rank_calls{spec};
    parts += "  {\n";
    for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
      const Call call = rank_calls.call_of(rank);
      branches += fmt::format("  if (call == {} && rank == {}) {{\n{}  }}\n", i, rank,
                              CallWriter{calls[i], call, types}.text());
      parts += fmt::format("    {},\n", part_in_c(spec, call, rank, types));
    }
    parts += "  },\n";
  }

  const Op& op = test.spec.op;
  const bool has_user_op = is_reduction(test.spec.collective) && !op.predefined();
  // An object that is freed early is made for each call, and the others once.
  const auto choose = [&](FreedObject object, bool is_per_call, const std::string& text) {
    return (test.native.freed_early == object) == is_per_call ? text : "";
  };
  const std::string op_creation =
      has_user_op ? fmt::format("  MPI_Op_create(apply, {:d}, &op);\n", op.is_commutative()) : "";
  const bool refuses_null_buffer =
      test.spec.second_group > 0 || is_neighborhood(test.spec.collective);
  const bool frees_early = test.native.freed_early != FreedObject::none;
  branches = choose(FreedObject::types, true, types.constructions()) +
             choose(FreedObject::op, true, op_creation) +
             choose(FreedObject::communicator, true, "  MPI_Comm_dup(comm, &comm);\n") + branches +
             choose(FreedObject::types, true, types.destructions()) +
             choose(FreedObject::op, true, "  MPI_Op_free(&op);\n") +
             choose(FreedObject::communicator, true, "  MPI_Comm_free(&comm);\n") +
             (frees_early ? "  create_decoys();\n" : "");
  const std::string rounds = fmt::format(
      fmt::runtime(c_text::rounds[static_cast<std::size_t>(test.mode)]),
      arg("compare",
          compares_bits ? "    errors += compare_with_neighbour(b[0][1], rank);\n" : ""));
  return {fmt::format(R"({}{}{}{}{}
/* The call. An argument that MPI ignores may be -1, NULL or MPI_DATATYPE_NULL. */
static void collective(int call, int rank, void *send, void *receive, MPI_Comm comm, MPI_Request *request) {{
  static long double empty[2];
  if ({}) {{
    send = send ? send : empty;
    receive = receive ? receive : empty + 1;
  }}
  (void)request;
{}}}

static const struct part parts[][RANKS] = {{
{}}};
{}{})",
                      values_in_c(test, static_cast<int>(calls.size()) * test.instances()),
                      c_text::declarations, types.declarations(),
                      has_user_op ? c_text::user_op : "", frees_early ? c_text::decoys : "",
                      refuses_null_buffer ? "!send || !receive" : "!send && !receive", branches,
                      parts, c_text::checker, compares_bits ? c_text::bit_comparison : ""),
          choose(FreedObject::types, false, types.constructions()) +
              choose(FreedObject::op, false, op_creation) +
              fmt::format(
                  c_text::calls, arg("calls", calls.size()),
                  arg("at_once", test.mode == Mode::nonblocking ? 2 : 1), arg("rounds", rounds),
                  arg("spare",
                      test.spec.collective == Collective::exscan ? c_text::undefined_result : "")) +
              choose(FreedObject::types, false, types.destructions())};
}

/// A library's message may hold anything.
std::string as_comment(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isprint(letter) == 0; }, ' ');
  boost::replace_all(text, "*/", "* /");
  boost::replace_all(text, "/*", "/ *");
  return text;
}

}  // namespace

std::string program_name(const Case& test) {
  std::uint64_t hash = 0;
  for (const char letter : to_string(test)) hash = mix(hash, letter);
  return fmt::format("{}-{:06x}.c", name_of(test.spec.collective), hash >> 40);
}

std::string program_for(const verify::FailedCase& failed,
                        std::span<const std::string> launch_words) {
  const Case& test = failed.test;
  const CollectiveSpec& spec = test.spec;
  Sections sections = spec.collective == Collective::barrier
                          ? barrier_sections(test)
                          : data_sections(test, failed.failure.kind == FaultKind::ranks_differ);
  if (spec.second_group > 0) sections.main_body.insert(0, c_text::inter_communicator);
  int max_block_count = spec.ranks();
  if (is_neighborhood(spec.collective)) {
    const VirtualTopology::Pointer topology = spec.get_topology();
    sections.main_body.insert(0, format_topology_creation(*topology));
    max_block_count = std::max(topology->get_max_degree(), 1);
  }
  const std::string extension =
      test.mode == Mode::persistent
          ? fmt::format(
                c_text::persistent_extension,
                arg("name", function_name(spec.collective, test.mode).substr(std::size("MPI"))))
          : "";
  return fmt::format(c_text::head, arg("trigger", trigger_of(test)),
                     arg("failure", as_comment(to_string(failed.failure))),
                     arg("name", program_name(test)), arg("ranks", spec.ranks()),
                     arg("test", to_string(test)), arg("extension", extension),
                     arg("first_group", spec.first_group), arg("blocks", max_block_count),
                     arg("launch", launch_words.empty()
                                       ? ""
                                       : as_comment(reports::shell_command(launch_words)) + ' ')) +
         sections.functions + fmt::format(c_text::main_function, arg("body", sections.main_body));
}

}  // namespace collsim::audit
