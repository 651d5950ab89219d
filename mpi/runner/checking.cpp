#include "collsim/mpi/runner/checking.hpp"

#include <array>

#include "collsim/mpi/runner/barrier_watch.hpp"
#include "collsim/verify/errors.hpp"

namespace collsim::mpi {
namespace {

constexpr int max_instances = 2;

/// What the leader needs from each rank to judge them together.
struct Account {
  int errors = 0;
  std::array<std::uint64_t, max_instances> digests{};
};

/// A blocking call of ours is made twice too, since the second replays the recorded schedule.
int instances_of(const RunRequest& order) {
  return is_simulated || order.is_native() ? order.test.instances() : max_instances;
}

std::optional<Failure> check_own_part(Trial& trial, Account& account) {
  const verify::Case& test = trial.order().test;
  const int instances = instances_of(trial.order());
  const int at_once = test.mode == Mode::nonblocking ? instances : 1;
  std::array<verify::RankBuffers, max_instances> buffers;
  std::array<std::unique_ptr<CallInvoker>, max_instances> invokers;
  for (int i = 0; i < at_once; ++i) {
    trial.lay_out(buffers[i]);
    invokers[i] = trial.make_invoker(buffers[i].addresses());
  }
  std::optional<Failure> failure;
  for (int first = 0; first < instances; first += at_once) {
    for (int i = 0; i < at_once; ++i) {
      buffers[i].fill(verify::Reference{trial.definition(), test.seed + first + i});
      trial.guarded([&] { invokers[i]->start(); });
    }
    // Neighbours wait in opposite orders, so each call must move while the other is awaited.
    for (int turn = 0; turn < at_once; ++turn) {
      const int i = (turn + trial.rig().team.rank()) % at_once;
      trial.guarded([&] { invokers[i]->wait(); });
      if (invokers[i]->has_failed()) {
        ++account.errors;
        continue;
      }
      verify::Reference reference{trial.definition(), test.seed + first + i};
      if (!failure) failure = buffers[i].check(reference);
      account.digests[first + i] = buffers[i].digest();
    }
  }
  return failure;
}

std::optional<Failure> judge_together(Trial& trial, const std::vector<Account>& accounts) {
  const CollectiveSpec& spec = trial.order().test.spec;
  for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
    if (auto failure =
            verify::judge_error(spec, rank, accounts[rank].errors > 0, accounts[0].errors > 0))
      return failure;
  }
  for (int i = 0; i < instances_of(trial.order()); ++i) {
    std::vector<std::uint64_t> digests(spec.ranks());
    for (std::size_t rank = 0; rank < digests.size(); ++rank)
      digests[rank] = accounts[rank].digests[i];
    if (auto failure = verify::compare_bits(trial.definition(), digests)) return failure;
  }
  return std::nullopt;
}

}  // namespace

void check(Trial& trial, Record& record) {
  const Team& team = trial.rig().team;
  trial.open(nullptr);
  Account own;
  std::optional<Failure> failure;
  if (trial.takes_part()) trial.guarded([&] { failure = check_own_part(trial, own); });
  trial.close_switch_ranks();
  trial.count_messages(record);

  std::vector<Account> accounts;
  for (const std::string& bytes :
       team.gather(to_bytes<Account>({own}) + (failure ? to_line(Record::failed(*failure)) : ""))) {
    accounts.push_back(from_bytes<Account>(bytes.substr(0, sizeof own))[0]);
    if (!record.failure && bytes.size() > sizeof own)
      record.failure = parse_record(bytes.substr(sizeof own)).failure;
  }
  if (!team.is_leader()) return;

  record.messages /= instances_of(trial.order());
  if (!record.failure) record.failure = judge_together(trial, accounts);
  record.verdict = record.failure ? Verdict::failed : Verdict::passed;
}

void check_waiting(Trial& trial) {
  const Rig& rig = trial.rig();
  trial.guarded([&] {
    if (!trial.takes_part()) return;
    const auto failure =
        watch_barrier(*trial.make_invoker({}), trial.order().test.spec, rig.team.rank(), rig.comm);
    if (failure) rig.listener.on_fault(*failure);
  });
  rig.team.align();
}

}  // namespace collsim::mpi
