#include "collsim/mpi/dropin/check.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/core.h>

#include "collsim/core/call/memory.hpp"
#include "collsim/verify/reference/arithmetic.hpp"
#include "collsim/verify/reference/definition.hpp"

namespace collsim::dropin {
namespace {

enum Number : std::uint8_t { is_root, data_size, result_size, first_block };

/// MPI-3 counts are of type int.
constexpr Count max_chunk_size = Count{1} << 30;

std::vector<Count> numbers_of(const Plan& plan, const Membership& membership) {
  std::vector<Count> numbers{0, plan.contribution.bytes().value, plan.result.bytes().value};
  std::visit(
      [&](const auto& call) {
        if constexpr (requires { call.root; }) numbers[is_root] = membership.is_root(call.root);
        if constexpr (requires { call.input.count(); }) {
          for (int i = 0; i < call.input.count(); ++i) numbers.push_back(call.input[i].length);
        }
      },
      plan.invocation.arguments);
  return numbers;
}

/// The form that takes a count for each rank.
Collective with_counts(Collective collective) {
  using enum Collective;
  if (is_alltoall(collective)) return alltoallv;
  if (is_neighborhood(collective))
    return is_neighbor_allgather(collective) ? neighbor_allgatherv : neighbor_alltoallv;
  if (is_reduce_scatter(collective)) return reduce_scatter;
  if (collective == gather) return gatherv;
  if (collective == scatter) return scatterv;
  return collective == allgather ? allgatherv : collective;
}

bool holds_reals(const Datatype& type) {
  if (!type.is_predefined()) return std::ranges::any_of(type.construction().types, holds_reals);
  return verify::scalar_of(*type.uniform_primitive()).family == verify::Scalar::Family::floating;
}

using Bytestring = std::span<const std::byte>;

std::optional<verify::Mismatch> compare(Bytestring expected, Bytestring actual) {
  const auto [expected_byte, actual_byte] = std::ranges::mismatch(expected, actual);
  if (expected_byte == expected.end()) return std::nullopt;
  return verify::Mismatch{expected_byte - expected.begin(),
                          fmt::format("{:#04x}", std::to_integer<int>(*expected_byte)),
                          fmt::format("{:#04x}", std::to_integer<int>(*actual_byte))};
}

std::optional<verify::Mismatch> judge_fold(const Plan& plan,
                                           const std::vector<Bytestring>& operands,
                                           Bytestring actual) {
  if (operands.size() == 1) return compare(operands[0], actual);
  if (plan.op.predefined()) {
    const auto arithmetic = verify::arithmetic_of(*plan.reduced_type.uniform_primitive(), plan.op,
                                                  static_cast<int>(operands.size()), std::nullopt);
    arithmetic->start_fold(operands[0]);
    for (std::size_t i = 1; i < operands.size(); ++i) arithmetic->fold_in(operands[i]);
    return arithmetic->judge(0, actual);
  }
  std::vector<std::byte> fold(operands[0].begin(), operands[0].end());
  const Reducer reducer{plan.op, plan.reduced_type};
  for (std::size_t i = 1; i < operands.size(); ++i) {
    reducer(fold.data(), operands[i].data(), fold.data(),
            std::ssize(fold) / plan.reduced_type.size().value);
  }
  return compare(fold, actual);
}

}  // namespace

Check::Check(Shadow& shadow, const Plan& plan, Buffers buffers, int tag)
    : shadow_{shadow}, plan_{plan}, buffers_{buffers}, tag_{tag}, inputs_(shadow.ranks()) {
  const Input& own = inputs_[shadow.id()] = {numbers_of(plan, shadow.membership()),
                                             packed(plan.contribution), true};
  for (const EndpointId peer : shadow.everyone()) {
    if (peer == shadow.id()) continue;
    for (const Bytestring part : {std::as_bytes(std::span{own.numbers}), Bytestring{own.data}}) {
      for (auto chunk : part | std::views::chunk(max_chunk_size)) {
        PMPI_Isend(chunk.data(), static_cast<int>(chunk.size()), MPI_BYTE, peer, tag_,
                   shadow.check_comm(), &requests_.emplace_back());
      }
    }
  }
}

std::vector<std::byte> Check::packed(Slice slice) const {
  Plan reading = plan_;
  reading.contribution = slice;
  Memory memory;
  memory.bind(reading, buffers_);
  memory.begin();
  const Bytestring bytes = memory.read(slice, {});
  return {bytes.begin(), bytes.end()};
}

bool Check::try_receive(EndpointId source) {
  int has_arrived = 0;
  MPI_Status status;
  PMPI_Iprobe(source, tag_, shadow_.check_comm(), &has_arrived, &status);
  if (has_arrived == 0) return false;
  int bytes = 0;
  PMPI_Get_count(&status, MPI_BYTE, &bytes);
  Input& input = inputs_[source];
  input.numbers.resize(bytes / sizeof(Count));
  PMPI_Recv(input.numbers.data(), bytes, MPI_BYTE, source, tag_, shadow_.check_comm(),
            MPI_STATUS_IGNORE);
  input.has_numbers = true;
  input.data.resize(input.numbers[data_size]);
  for (auto chunk : std::span{input.data} | std::views::chunk(max_chunk_size)) {
    PMPI_Irecv(chunk.data(), static_cast<int>(chunk.size()), MPI_BYTE, source, tag_,
               shadow_.check_comm(), &requests_.emplace_back());
  }
  return true;
}

bool Check::is_ready() {
  for (const EndpointId source : shadow_.everyone()) {
    if (!inputs_[source].has_numbers && !try_receive(source)) return false;
  }
  int are_done = 0;
  PMPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &are_done,
               MPI_STATUSES_IGNORE);
  return are_done != 0;
}

CollectiveSpec Check::spec() const {
  const Membership& membership = shadow_.membership();
  const int ranks = shadow_.ranks();
  CollectiveSpec call{
      .collective = with_counts(plan_.invocation.collective),
      .first_group = (membership.local.first == 0 ? membership.local : membership.remote).size};
  call.second_group = ranks - call.first_group;
  if (!plan_.op.is_null()) call.type = plan_.reduced_type;
  if (is_neighborhood(call.collective)) call.topology = shadow_.get_topology();
  const Count unit = call.type.size().value;
  if (call.collective == Collective::alltoallv) call.counts.resize(Count{ranks} * ranks);
  for (EndpointId rank = 0; rank < ranks; ++rank) {
    const Input& input = inputs_[rank];
    if (input.numbers[is_root] != 0) call.root = rank;
    call.count = std::max(call.count, std::ssize(input.data) / unit);
    if (call.collective == Collective::gatherv || call.collective == Collective::allgatherv ||
        call.collective == Collective::neighbor_allgatherv) {
      call.counts.push_back(std::ssize(input.data));
    } else if (call.collective == Collective::neighbor_alltoallv) {
      call.counts.append_range(std::span{input.numbers}.subspan(first_block));
    } else if (call.collective == Collective::reduce_scatter) {
      call.counts.push_back(input.numbers[result_size] / unit);
    } else if (call.collective == Collective::alltoallv || input.numbers.size() > first_block) {
      // A row of an all-to-all, or the one row of a scatter.
      const Count row = call.collective == Collective::alltoallv ? Count{rank} * ranks : 0;
      call.counts.resize(std::max<std::size_t>(call.counts.size(), ranks));
      std::copy(input.numbers.begin() + first_block, input.numbers.end(),
                call.counts.begin() + row + call.membership_of(rank).remote.first);
    }
  }
  return call;
}

bool Check::can_judge() const {
  return plan_.op.is_null() || plan_.op.predefined() || !holds_reals(plan_.reduced_type);
}

std::optional<std::string> Check::judge() const {
  if (plan_.result.empty() || !can_judge()) return std::nullopt;
  const CollectiveSpec call = spec();
  verify::Definition definition{call};
  const std::vector<std::byte> result = packed(plan_.result);
  if (definition.result_size(shadow_.id()).value != std::ssize(result))
    return "the ranks' counts do not match";
  Count at = 0;
  for (const verify::ResultSegment& segment : definition.result_of(shadow_.id())) {
    std::vector<Bytestring> operands;
    for (EndpointId from = segment.first; from < segment.first + segment.ranks; ++from) {
      if (segment.offset + segment.length > std::ssize(inputs_[from].data))
        return "the ranks' counts do not match";
      operands.push_back(Bytestring{inputs_[from].data}.subspan(segment.offset, segment.length));
    }
    if (const auto wrong =
            judge_fold(plan_, operands, Bytestring{result}.subspan(at, segment.length))) {
      return fmt::format("at byte {} of its result it has {}, and the serial reference has {}",
                         at + wrong->offset, wrong->actual, wrong->expected);
    }
    at += segment.length;
  }
  return std::nullopt;
}

}  // namespace collsim::dropin
