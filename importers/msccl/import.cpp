#include <deque>

#include <fmt/format.h>

#include "collsim/core/algorithm.hpp"
#include "collsim/core/schedule/interpreter.hpp"
#include "collsim/importers/msccl/program.hpp"
#include "collsim/importers/operands.hpp"
#include "collsim/importers/plugin_name.hpp"
#include "collsim/support/text_file.hpp"

namespace collsim::importers::msccl {
namespace {

struct ImportedSchedule {
  Program program;
  Schedule schedule;
  std::vector<Location> gpu_locations;
  std::optional<Fault> ordering_fault;
  std::optional<Fault> in_place_race;
  std::optional<Fault> out_of_place_race;
};

/// The program's buffers `i` and `o` on one rank. A call that is not in the form that the program
/// supports gets a copy, and a rank that has no input or output gets scratch.
std::pair<Slice, Slice> bind_buffers(const Program& program, const Comm& comm, const Operands& call,
                                     bool is_in_place, Count chunk_length, Location where) {
  const Slice& like = call.input.empty() ? call.output : call.input;
  const auto allocate = [&](Count chunk_count) {
    return comm.scratch(like, chunk_count * chunk_length);
  };
  const bool can_write_output = !call.output.empty() && call.output.buffer != BufferId::input;
  if (!is_in_place) {
    Slice input = call.input;
    if (input.empty() || input.overlaps(call.output)) {
      input = allocate(program.get_chunk_count(BufferId::input));
      if (!call.input.empty()) comm.copy(call.input, input, where);
    }
    return {input,
            can_write_output ? call.output : allocate(program.get_chunk_count(BufferId::output))};
  }
  const Slice whole = can_write_output && !program.is_single_block(BufferId::output)
                          ? call.output
                          : allocate(program.chunk_count);
  const auto get_alias = [&](BufferId buffer) {
    return program.is_single_block(buffer) ? Blocks{whole, comm.size()}[comm.rank()] : whole;
  };
  if (!call.input.empty()) comm.copy(call.input, get_alias(BufferId::input), where);
  return {get_alias(BufferId::input), get_alias(BufferId::output)};
}

Task run_imported_schedule(const ImportedSchedule* imported, Comm comm, Invocation call,
                           ParameterValues /*values*/) {
  const Program& program = imported->program;
  const Count chunk_length = facts_of(call, comm).count / program.get_block_chunk_count();
  if (chunk_length == 0) co_return;
  Operands operands{call};
  if (call.collective == Collective::bcast && comm.rank() == operands.root)
    operands.input = operands.output;

  // Only the root of a rooted call knows that it is in place, and then the peers' steps are the
  // same.
  const bool is_in_place = program.supports_in_place && (!program.supports_out_of_place ||
                                                         operands.input.buffer != BufferId::input);
  if (imported->ordering_fault) throw Fault{*imported->ordering_fault};
  const std::optional<Fault>& race =
      is_in_place ? imported->in_place_race : imported->out_of_place_race;
  const Endpoint& endpoint = comm.endpoint();
  if (race && (endpoint.context().checked_calls != nullptr || endpoint.has_real_payload()))
    throw Fault{*race};

  const Location where = imported->gpu_locations[comm.rank()];
  comm.endpoint().launch_kernel({program.protocol});
  const auto [input, output] =
      bind_buffers(program, comm, operands, is_in_place, chunk_length, where);
  const RankSchedule& schedule = imported->schedule[comm.rank()];
  ScheduleBinding binding{{input, output}, chunk_length};
  for (const Bytes chunk_count : schedule.scratch_sizes) {
    binding.buffers.push_back(comm.scratch(input, chunk_count.value * chunk_length));
  }
  co_await run_schedule(comm, &schedule, std::move(binding));
  if (!operands.output.empty() && operands.output.buffer != BufferId::input)
    comm.copy(output, operands.output, where);
}

std::vector<Precondition> list_schedule_preconditions(const Program& program) {
  std::vector<Precondition> needs{
      {keep_text(fmt::format("exactly {} ranks", program.get_gpu_count())), nullptr,
       [](const Facts& facts, Count bound) { return facts.ranks == bound; },
       program.get_gpu_count()}};
  if (const Count chunk_count = program.get_block_chunk_count(); chunk_count > 1) {
    needs.push_back(
        {keep_text(fmt::format("a count that is a multiple of its {} chunks", chunk_count)),
         nullptr, [](const Facts& facts, Count bound) { return facts.count % bound == 0; },
         chunk_count});
  }
  if (has_root(program.collective)) {
    needs.push_back({keep_text(fmt::format("root {}", program.root)), nullptr,
                     [](const Facts& facts, Count bound) { return facts.root == bound; },
                     program.root});
  }
  // The runtimes choose the order of operands by protocol.
  if (is_reduction(program.collective)) needs.push_back(commutative_op);
  return needs;
}

void import_file(const std::string& path) {
  static auto& imported_schedules = *new std::deque<ImportedSchedule>;
  ImportedSchedule& imported =
      imported_schedules.emplace_back(parse_program(read_text_file(path), path));
  const Program& program = imported.program;
  imported.schedule = lower_program(program);
  imported.gpu_locations.reserve(program.gpus.size());
  for (int gpu = 0; gpu < program.get_gpu_count(); ++gpu) {
    imported.gpu_locations.push_back(locate_step(program, gpu, std::nullopt));
  }
  imported.ordering_fault = find_ordering_fault(program);
  if (!imported.ordering_fault) {
    if (program.supports_in_place) imported.in_place_race = find_race(program, true);
    if (program.supports_out_of_place) imported.out_of_place_race = find_race(program, false);
  }
  const Registration registration{
      AlgorithmFunction{std::bind_front(run_imported_schedule, &imported)},
      {.name = keep_text(make_algorithm_name(path, false)),
       .serves = {{program.collective}},
       .summary = "An MSCCL schedule.",
       .needs = list_schedule_preconditions(program),
       .same_bits = program.collective == Collective::allreduce,
       .count_multiple = program.get_block_chunk_count()}};
}

}  // namespace
}  // namespace collsim::importers::msccl

/// What `load_plugin` calls for an XML file. Throws InputError.
extern "C" void collsim_import_msccl(const char* path) {
  collsim::importers::msccl::import_file(path);
}
