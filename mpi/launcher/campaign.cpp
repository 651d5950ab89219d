#include "collsim/mpi/launcher/campaign.hpp"

#include <chrono>
#include <map>

namespace collsim::mpi {
namespace {

using Clock = std::chrono::steady_clock;

std::optional<verify::FailedCase> launch_until_failure(std::span<const verify::Case> cases,
                                                       const Failure& like,
                                                       const LaunchOptions& options) {
  std::vector<RunRequest> orders;
  for (const verify::Case& test : cases) orders.push_back({.test = test});
  std::optional<verify::FailedCase> found;
  const auto on_record = [&](std::size_t index, const Record& record) {
    if (!found && record.failure && record.failure->kind == like.kind)
      found = {cases[index], *record.failure};
  };
  launch(orders, options, {on_record, [&](std::size_t /*order*/) { return !found; }});
  return found;
}

class CampaignRun {
 public:
  CampaignRun(const verify::Campaign& campaign, const LaunchOptions& launch_options,
              const verify::CampaignOptions& options)
      : campaign_{campaign},
        launch_options_{launch_options},
        options_{options},
        result_{campaign.subjects},
        has_hung_(campaign.subjects.size()) {}

  Verification run() && {
    // Batches wait for others of as many ranks, up to a number that bounds the memory.
    constexpr std::size_t max_waiting = 50'000;
    std::map<int, Queue> queues;
    for (const verify::Batch& batch : campaign_.batches) {
      std::vector<verify::Case> cases = batch.make_cases();
      Queue& queue = queues[cases.empty() ? 0 : cases.front().spec.ranks()];
      for (verify::Case& test : cases) {
        queue.orders.push_back({.test = std::move(test)});
        queue.subjects.push_back(batch.subject);
      }
      ++queue.batches;
      if (queue.orders.size() > max_waiting) work_off(std::exchange(queue, {}));
    }
    for (auto& [ranks, queue] : queues) work_off(std::exchange(queue, {}));
    for (const auto& [key, failed] : first_failures_) {
      result_.subjects[key.first].findings.push_back(verify::finding_of(shrunk(failed)));
    }
    return std::move(result_);
  }

 private:
  struct Queue {
    std::vector<RunRequest> orders;
    std::vector<std::size_t> subjects;
    Count batches = 0;
  };

  /// A failure may cost a launch, and a hang a long wait, so a broken subject is soon left alone.
  bool is_given_up(std::size_t subject) const {
    constexpr Count max_failures = 3;
    return has_hung_[subject] || result_.subjects[subject].failed >= max_failures;
  }

  void work_off(const Queue& queue) {
    for (const std::size_t subject : queue.subjects) ++result_.subjects[subject].unchecked;
    const auto on_record = [&](std::size_t index, const Record& record) {
      take(queue.subjects[index], queue.orders[index].test, record);
      if (!options_.on_progress) return;
      const Count share = queue.batches * static_cast<Count>(index) / std::ssize(queue.orders);
      options_.on_progress(batches_done_ + share, std::ssize(campaign_.batches));
    };
    launch(queue.orders, launch_options_,
           {on_record, [&](std::size_t index) { return !is_given_up(queue.subjects[index]); }});
    batches_done_ += queue.batches;
  }

  void take(std::size_t index, const verify::Case& test, const Record& record) {
    if (record.verdict == Verdict::unchecked) return;
    SubjectResult& subject = result_.subjects[index];
    --subject.unchecked;
    if (record.verdict == Verdict::not_applicable) return;
    ++subject.cases;
    ++subject.with_buffers;
    if (!record.failure) return;
    ++subject.failed;
    if (record.failure->kind == FaultKind::never_ends) has_hung_[index] = true;
    first_failures_.try_emplace({index, record.failure->kind},
                                verify::FailedCase{test, *record.failure});
  }

  verify::FailedCase shrunk(const verify::FailedCase& failed) const {
    if (!options_.shrinks || failed.failure.kind == FaultKind::never_ends) return failed;
    const auto deadline = Clock::now() + std::chrono::seconds{10};
    return verify::shrink(failed, [&](std::span<const verify::Case> cases, const Failure& like) {
      return Clock::now() < deadline ? launch_until_failure(cases, like, launch_options_)
                                     : std::nullopt;
    });
  }

  const verify::Campaign& campaign_;
  const LaunchOptions& launch_options_;
  const verify::CampaignOptions& options_;
  Verification result_;
  std::vector<bool> has_hung_;
  std::map<std::pair<std::size_t, FaultKind>, verify::FailedCase> first_failures_;
  Count batches_done_ = 0;
};

}  // namespace

Verification launch_campaign(const verify::Campaign& campaign, const LaunchOptions& launch_options,
                             const verify::CampaignOptions& options) {
  return CampaignRun{campaign, launch_options, options}.run();
}

}  // namespace collsim::mpi
