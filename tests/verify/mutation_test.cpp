// One run with no buffering is meant to stand for every interleaving and for all data. This test
// attacks that claim: it breaks the catalogue's algorithms, and runs them on real bytes, with
// random timing and with no hazard check.

#include <array>
#include <cstring>

#include <gmock/gmock.h>

#include "collsim/core/call/memory.hpp"
#include "collsim/core/call/rank_calls.hpp"
#include "collsim/sim/executor/simulate.hpp"
#include "collsim/verify/campaign/matrix.hpp"
#include "collsim/verify/campaign/subjects.hpp"
#include "collsim/verify/check.hpp"
#include "collsim/verify/reference/rank_buffers.hpp"
#include "sim/stage.hpp"
#include "verify/mutations.hpp"

namespace collsim::verify {
namespace {

/// When a library reads the payload of a send.
enum class Protocol : std::uint8_t { eager, rendezvous_read_early, rendezvous_read_late };

/// Carries out steps on real bytes, and objects to nothing but an access outside a buffer.
class Payload final : public sim::Observer {
 public:
  Payload(const CollectiveSpec& spec, Protocol protocol)
      : calls_{spec}, definition_{spec}, protocol_{protocol}, ranks_(spec.ranks()) {
    for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
      auto& [plan, buffers, memory] = ranks_[rank];
      plan = calls_.plan_of(rank);
      buffers.lay_out(calls_.call_of(rank), rank, definition_, maps_);
      buffers.fill(reference_);
      memory.bind(plan, buffers.addresses());
      memory.begin();
    }
  }

  void on_post(EndpointId rank, sim::Message& message) override {
    const auto data = ranks_[rank].memory.read(message.slice, {});
    message.note = static_cast<std::uint32_t>(read_early_.size());
    read_early_.emplace_back(data.begin(), data.end());
  }
  void on_deliver(const sim::Message& send, const sim::Message& receive) override {
    std::span<const std::byte> data = read_early_[send.note];
    if (protocol_ == Protocol::rendezvous_read_late)
      data = ranks_[receive.peer].memory.read(send.slice, {});
    const auto target = ranks_[send.peer].memory.write(receive.slice, {});
    if (!data.empty()) std::memmove(target.data(), data.data(), data.size());
  }
  void on_reduce(const Step& step, const Slice& left, const Slice& right,
                 const Slice& result) override {
    ranks_[step.rank].memory.reduce(left, right, result, {});
  }
  void on_copy(const Step& step, const Slice& from, const Slice& to) override {
    ranks_[step.rank].memory.copy(from, to, {});
  }
  void on_allocate(EndpointId rank, BufferId /*buffer*/, Bytes size) override {
    Memory& memory = ranks_[rank].memory;
    std::ranges::fill(memory.write({memory.allocate(size), 1, 0, size.value}, {}), std::byte{0x5a});
  }

  bool is_right() {
    return std::ranges::all_of(ranks_, [&](RankState& rank) {
      rank.memory.finish();
      return !rank.buffers.check(reference_);
    });
  }

 private:
  struct RankState {
    Plan plan;
    RankBuffers buffers;
    Memory memory;
  };

  RankCalls calls_;
  Definition definition_;
  Reference reference_{definition_, 1};
  TypeMaps maps_;
  Protocol protocol_;
  std::vector<RankState> ranks_;
  std::vector<std::vector<std::byte>> read_early_;
};

/// What some interleavings of one call came to.
struct Runs {
  int right = 0;
  int wrong = 0;    ///< They ended cleanly, with wrong buffers.
  int stopped = 0;  ///< By a deadlock, a size mismatch and the like.
};

Runs try_interleavings(const CollectiveSpec& spec, RandomGenerator& generator) {
  constexpr int interleavings = 6;
  const auto delay = [&](Bytes /*size*/) {
    return Seconds{static_cast<double>(1 << generator.below(10))};
  };
  const std::vector<platform::NodeId> hosts(spec.ranks());
  Runs runs;
  for (int i = 0; i < interleavings; ++i) {
    const auto protocol = static_cast<Protocol>(i % 3);
    sim::DelayNetwork network{delay};
    std::vector<Seconds> arrivals(hosts.size());
    for (Seconds& arrival : arrivals) arrival = delay({});
    sim::Machine machine{.network = &network, .hosts = hosts, .arrivals = arrivals};
    if (protocol == Protocol::eager) machine.costs.eager_limit = gibibytes(1);
    Payload payload{spec, protocol};
    try {
      sim::simulate(spec, machine, &payload);
      ++(payload.is_right() ? runs.right : runs.wrong);
    } catch (const Fault&) {
      ++runs.stopped;
    }
  }
  return runs;
}

/// A case of the matrix that has data, or nothing.
std::optional<Case> draw_case(const Algorithm& algorithm, RandomGenerator& generator) {
  const bool is_inter = algorithm.communicator == CommunicatorKind::inter;
  const Groups groups{2 + static_cast<int>(generator.below(is_inter ? 2 : 7)),
                      is_inter ? 1 + static_cast<int>(generator.below(3)) : 0};
  std::vector<Case> cases =
      matrix_cases(algorithm.collective, &algorithm, groups, {.largest = kibibytes(24)});
  std::erase_if(cases, [](const Case& test) { return test.spec.count == 0; });
  if (cases.empty()) return std::nullopt;
  Case test = generator.one_of(cases);
  test.mode = Mode::blocking;
  // There the call boundary takes steps of its own, which a replay would take twice.
  if (is_alltoall(algorithm.collective) || is_reduce_scatter(algorithm.collective))
    test.spec.in_place = false;
  return test;
}

class Mutants : public testing::Test {
 protected:
  void try_each_mutation(const Case& test, const Schedule& original) {
    const Case unchanged = make_replay_case(test, original);
    ASSERT_EQ(checker_.check(unchanged).verdict, Verdict::passed);
    const Runs control = try_interleavings(unchanged.spec, generator_);
    ASSERT_EQ(control.wrong + control.stopped, 0);

    for (int kind = 0; kind < mutation_count; ++kind) {
      Schedule schedule = original;
      if (!mutate_schedule(schedule, static_cast<Mutation>(kind), generator_)) continue;
      const Case mutant = make_replay_case(test, schedule);
      const Runs runs = try_interleavings(mutant.spec, generator_);
      const bool is_flagged = checker_.check(mutant, {.buffers = false}).verdict == Verdict::failed;
      ASSERT_TRUE(is_flagged || runs.wrong + runs.stopped == 0) << "mutation " << kind;
      ++tried_;
      broken_[kind] += runs.wrong + runs.stopped > 0 ? 1 : 0;
      wrong_ += runs.wrong > 0 ? 1 : 0;
      wrong_at_times_ += runs.wrong > 0 && runs.right > 0 ? 1 : 0;
      harmless_ += is_flagged ? 0 : 1;
    }
  }

  RandomGenerator generator_{1};
  Checker checker_;
  int tried_ = 0;
  int wrong_ = 0;
  int wrong_at_times_ = 0;
  int harmless_ = 0;
  std::array<int, mutation_count> broken_{};
};

TEST_F(Mutants, ThatGoWrongUnderAnyInterleavingAreFlaggedWithoutData) {
  std::vector<const Algorithm*> catalogue = algorithms_matching({});
  std::erase_if(catalogue, [](const Algorithm* algorithm) { return algorithm->is_plugged_in; });
  ShuffledSampler<const Algorithm*> algorithms{catalogue};
  while (tried_ < 10'000 && !HasFailure()) {
    const std::optional<Case> test = draw_case(*algorithms.draw(generator_), generator_);
    const std::optional<Schedule> schedule =
        test ? record_linear_schedule(test->spec) : std::nullopt;
    if (!schedule) continue;
    SCOPED_TRACE(to_string(*test));
    try_each_mutation(*test, *schedule);
  }
  std::cout << tried_ << " mutants: " << wrong_ << " gave wrong buffers, " << wrong_at_times_
            << " of them in some interleavings only; " << harmless_ << " were harmless\n";
  EXPECT_GT(wrong_, tried_ / 10);
  EXPECT_GT(wrong_at_times_, 20);
  EXPECT_GT(harmless_, tried_ / 20);
  EXPECT_THAT(broken_, testing::Each(testing::Gt(10)));
}

}  // namespace
}  // namespace collsim::verify
