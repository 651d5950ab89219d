#include "collsim/verify/check.hpp"

#include <array>
#include <limits>

#include <fmt/core.h>

#include "collsim/core/call/rank_calls.hpp"
#include "collsim/core/call/serve.hpp"
#include "collsim/sim/executor/executor.hpp"
#include "collsim/support/error.hpp"
#include "collsim/verify/composite_checker.hpp"
#include "collsim/verify/errors.hpp"

namespace collsim::verify {
namespace {

constexpr Bytes unlimited{std::numeric_limits<Count>::max()};

/// On fewer ranks, restarting a check would cost more than strided sets save.
constexpr int min_strided_ranks = 64;

/// A fault that names a call needs the calls up to it, and one more to show the recovery.
int count_instances(const Case& test) {
  const int last_faulty_call = test.spec.chain ? test.spec.chain->get_last_faulty_call() : 0;
  return std::max(test.instances(), std::min(test.spec.calls, last_faulty_call + 1));
}

std::string describe_exceeded(const Budget& budget) {
  const CheckCost limit = budget.get_limit();
  if (budget.get_usage().step_count > limit.step_count)
    return fmt::format("checking it needs more than {} steps", limit.step_count);
  return fmt::format("checking it needs more than {} MiB of memory",
                     limit.memory.value / mebibytes(1).value);
}

std::optional<Failure> judge_errors(const sim::Job& job, const CollectiveSpec& spec) {
  if (!spec.chain) return std::nullopt;
  const bool on_first = job.endpoints[0].has_ended_in_error();
  for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
    const bool here = job.endpoints[rank].has_ended_in_error();
    if (auto failure = judge_error(spec, rank, here, on_first)) return failure;
  }
  return std::nullopt;
}

}  // namespace

class Checker::Session {
 public:
  struct Setup {
    RankCalls& calls;
    Definition& definition;
    Checks checks;
    Engine engine;
    Budget& budget;
    Bytes scratch_limit;
    Outcome& outcome;
    const Heartbeat& heartbeat;
  };

  std::optional<Failure> run(const Case& test, const Setup& setup) {
    // Calls that share a history run one after another, on every backend.
    const bool at_once = test.mode == Mode::nonblocking && setup.calls.init_states().empty();
    const int instance_count = count_instances(test);
    for (int instance = 0; instance < instance_count; ++instance) {
      CompositeChecker& composite_checker = checkers_[at_once ? instance : 0];
      setup.heartbeat(Turn::checker);
      prepare(composite_checker, setup, test.seed + instance, instance > 0 && !at_once);
      CallContext& context = contexts_[at_once ? instance : 0];
      context = setup.calls.context();
      context.checked_calls = &setup.calls;
      context.step_limiter = nullptr;  // Hazards has its own, which also counts local steps.
      context.seed = test.seed + instance;
      context.arbitrary_choice = &setup.outcome.arbitrary_choice;
      if (setup.engine != Engine::exact) context.strided_step_handler = &composite_checker;
      const sim::Job& job = start(composite_checker, context, setup);
      if (at_once && instance + 1 < instance_count) continue;

      executor_.run();
      setup.heartbeat(Turn::checker);
      const bool has_result = !job.endpoints[0].has_ended_in_error();
      auto bad_error = judge_errors(job, test.spec);
      if (test.spec.chain) setup.outcome.dispatch_result = job.log.get_result();
      executor_.clear();
      if (bad_error) return bad_error;
      if (!has_result) continue;
      if (auto failure = conclude_checks(std::span{checkers_}.first(at_once ? instance + 1 : 1)))
        return failure;
    }
    return std::nullopt;
  }

  /// Frees what refers to the case.
  void close() {
    for (CompositeChecker& composite_checker : checkers_) {
      composite_checker.provenance.reset();
      composite_checker.strided_provenance.reset();
    }
  }

 private:
  static std::optional<Failure> conclude_checks(std::span<CompositeChecker> checkers) {
    for (CompositeChecker& checker : checkers) {
      if (auto failure = checker.conclude()) return failure;
    }
    return std::nullopt;
  }

  static void prepare(CompositeChecker& composite_checker, const Setup& setup, std::uint64_t seed,
                      bool is_restart) {
    const CollectiveSpec& spec = setup.calls.spec();
    composite_checker.hazards.reset(spec, setup.budget, setup.heartbeat);
    composite_checker.paths.reset(spec.ranks());
    composite_checker.causality.reset();
    if (spec.collective == Collective::barrier) composite_checker.causality.emplace(spec);
    if (setup.engine == Engine::strided) {
      composite_checker.strided_provenance.emplace(setup.definition, setup.budget);
    } else if (setup.checks.provenance) {
      composite_checker.provenance.emplace(setup.definition, setup.budget);
    }
    composite_checker.has_buffers = setup.checks.buffers;
    if (!composite_checker.has_buffers) return;
    if (is_restart) {
      composite_checker.buffers.restart(seed);
    } else {
      composite_checker.buffers.reset(setup.definition, seed, setup.scratch_limit);
    }
  }

  const sim::Job& start(CompositeChecker& inspector, const CallContext& context,
                        const Setup& setup) {
    RankCalls& calls = setup.calls;
    const CollectiveSpec& spec = calls.spec();
    sim::Job& job = executor_.add_job(calls, &inspector);
    for (EndpointId rank = 0; rank < spec.ranks(); ++rank) {
      setup.heartbeat(Turn::checker);
      const Call call = calls.call_of(rank);
      const Plan plan = calls.plan_of(rank, call);
      inspector.on_begin(rank, call, plan);
      const Comm comm{job.endpoints[rank], spec.membership_of(rank)};
      setup.heartbeat(Turn::algorithm);
      job.endpoints[rank].start(context, [&] { return serve(spec.selection, comm, plan); });
    }
    for (EndpointId aggregator = spec.ranks(); aggregator < calls.endpoints(); ++aggregator) {
      inspector.on_aggregator(aggregator, calls.aggregator_plan());
    }
    return job;
  }

  std::array<CompositeChecker, 2> checkers_;
  std::array<CallContext, 2> contexts_;
  sim::Executor executor_;
};

std::string_view name_of(Checks checks) {
  if (checks.provenance) return checks.buffers ? "provenance and buffers" : "provenance";
  return checks.buffers ? "buffers" : "none";
}

std::string describe_arbitrary_choice(Location where) {
  return fmt::format(
      "a pass covers only the sampled orders of the wildcard receive or wait-any{}{}",
      where.is_known() ? " at " : "", to_string(where));
}

Bytes buffer_footprint(const CollectiveSpec& spec) {
  constexpr double bookkeeping = 1024;
  const double ranks = spec.ranks();
  auto block = static_cast<double>(spec.count);
  for (const Count count : spec.counts) block = std::max(block, static_cast<double>(count));

  using enum Collective;
  const Collective collective = spec.collective;
  const bool holds_all_blocks = is_alltoall(collective) || is_reduce_scatter(collective) ||
                                collective == allgather || collective == allgatherv;
  double block_count = holds_all_blocks ? ranks : 1;
  if (is_neighborhood(collective))
    block_count += static_cast<double>(spec.get_topology()->count_edges()) / ranks;
  const Datatype& type = spec.type;
  const auto element =
      static_cast<double>(std::max(std::abs(type.extent().value), type.size().value));
  const double per_rank = bookkeeping + static_cast<double>(type.true_extent().value) +
                          std::abs(static_cast<double>(type.true_lower_bound().value)) +
                          2 * block * element * block_count;
  return Bytes{static_cast<Count>(std::min(ranks * per_rank, 0x1p62))};
}

Checker::Checker(Heartbeat heartbeat) : heartbeat_{std::move(heartbeat)} {}

Checker::~Checker() = default;

Outcome Checker::check(const Case& test, Checks checks) {
  return check(test, checks, Engine::exact, {}, unlimited);
}

Outcome Checker::check(const Case& test, Checks checks, Engine engine, CheckCost limit,
                       Bytes scratch_limit) {
  RankCalls calls{test.spec, test.mode};
  if (auto refusal = calls.refusal())
    return {.verdict = Verdict::not_applicable, .reason = *refusal};

  Definition definition{test.spec};
  Budget budget{limit};
  Outcome outcome{.checks = checks};
  // A session that ends early leaves transfers behind, so only one that ran through is kept.
  auto session = session_ ? std::move(session_) : std::make_unique<Session>();
  try {
    outcome.failure = session->run(
        test, {calls, definition, checks, engine, budget, scratch_limit, outcome, heartbeat_});
    session->close();
    session_ = std::move(session);
  } catch (const OverBudget&) {
    heartbeat_(Turn::checker);
    return {.reason = describe_exceeded(budget), .cost = budget.get_usage()};
  } catch (const std::bad_alloc&) {
    heartbeat_(Turn::checker);
    return {.reason = "checking it ran out of memory"};
  } catch (const UnsupportedCall& refusal) {
    heartbeat_(Turn::checker);
    return {.verdict = Verdict::not_applicable, .reason = refusal.what()};
  } catch (const Fault& fault) {
    outcome.failure = Failure::from(fault);
  } catch (const CallError&) {
    throw;
  } catch (const std::exception& error) {
    outcome.failure = Failure{FaultKind::crash, fmt::format("it throws: {}", error.what())};
  }
  heartbeat_(Turn::checker);
  if (outcome.failure && outcome.failure->kind == FaultKind::never_ends) {
    // To free an endless recursion would take as deep a stack.
    // NOLINTNEXTLINE(bugprone-unused-return-value): see above.
    static_cast<void>(session.release());
  }
  outcome.verdict = outcome.failure ? Verdict::failed : Verdict::passed;
  outcome.cost = budget.get_usage();
  return outcome;
}

Outcome Checker::prove_strided(const Case& test, CheckCost limit) {
  try {
    Outcome outcome = check(test, {.buffers = false}, Engine::strided, limit, {});
    if (!outcome.failure) return outcome;
  } catch (const NotProved&) {
    heartbeat_(Turn::checker);
  }
  return {};
}

Outcome Checker::check_within(const Case& test, CheckCost limit, Bytes buffer_limit) {
  const Bytes buffer_memory = std::min(limit.memory, buffer_limit * working_copies);
  if (buffer_footprint(test.spec).value <= buffer_memory.value / working_copies) {
    Outcome outcome = check(test, {}, Engine::exact, limit, buffer_memory);
    if (outcome.verdict != Verdict::unchecked || outcome.cost.step_count > limit.step_count)
      return outcome;
  }
  if (test.spec.ranks() >= min_strided_ranks) {
    try {
      return check(test, {.buffers = false}, Engine::exact_until_strided, limit, {});
    } catch (const LongStridedStep&) {
      Outcome outcome = prove_strided(test, limit);
      const bool is_over_budget = !outcome.reason.empty();
      if (outcome.verdict != Verdict::unchecked || is_over_budget) return outcome;
    }
  }
  return check(test, {.buffers = false}, Engine::exact, limit, {});
}

}  // namespace collsim::verify
