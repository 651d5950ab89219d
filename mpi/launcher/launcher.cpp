#include "collsim/mpi/launcher/launcher.hpp"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "collsim/mpi/launcher/command.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::mpi {
namespace {

using Clock = std::chrono::steady_clock;
using Event = ProcessTree::Event;

/// The line that best says why a launch ended, out of a launcher's pages of advice.
std::string gist_of(std::string_view errors) {
  constexpr std::size_t longest = 300;
  const std::vector<std::string_view> lines = split(errors, '\n');
  for (const std::string_view clue : {"collsim: ", "what():", "Assertion", "Signal: ", "MPI_ERR",
                                      "Fatal error", "EXIT STRING", "signal"}) {
    for (const std::string_view line : lines) {
      if (const std::size_t at = line.find(clue); at != std::string_view::npos) {
        return std::string{line.substr(clue == "signal" ? 0 : at, longest)};
      }
    }
  }
  const auto telling =
      std::ranges::find_if(lines, [](std::string_view line) { return !line.starts_with("---"); });
  return telling == lines.end() ? "it printed nothing" : std::string{telling->substr(0, longest)};
}

/// One run of the launcher, which gives the records of its orders in turn.
class Launch {
 public:
  Launch(std::span<const RunRequest* const> orders, const LaunchOptions& options,
         const VirtualCluster* cluster)
      : options_{options}, tree_{[&](const std::string& directory) {
          return prepare_launch(orders, options, cluster, directory);
        }} {
    constexpr Seconds time_to_start{120};
    std::string rest;
    Heard heard = Heard::alive;
    while (heard == Heard::alive || heard == Heard::fault)
      heard = listen(std::max(options.timeout, time_to_start), rest);
    if (heard == Heard::ready) return;
    const int status = tree_.stop();
    throw InputError{fmt::format("{} could not start the runner (status {}): {}",
                                 options.backend == Backend::smpi ? "smpirun" : "the MPI launcher",
                                 status, gist_of(printed()))};
  }

  bool is_over() const { return is_over_; }

  Record next_record(Seconds timeout) {
    std::string rest;
    Heard heard = Heard::alive;
    while ((heard == Heard::alive || heard == Heard::fault) && faulty_order_ != order_)
      heard = listen(timeout, rest);
    is_over_ = heard != Heard::record;
    if (faulty_order_ == order_) return fault_;
    ++order_;
    if (heard == Heard::record) return parse_record(rest);
    if (heard == Heard::silence) {
      return Record::failed(
          {.kind = FaultKind::never_ends,
           .message = fmt::format("it hangs: nothing ended in {:g} s", timeout.value)});
    }
    const int status = tree_.stop();
    if (tree_.errors().contains("Deadlock detected")) {
      return Record::failed(
          {.kind = FaultKind::deadlock, .message = "deadlock: SMPI found every rank waiting"});
    }
    return Record::failed({.kind = FaultKind::crash,
                           .message = fmt::format("the launch ended with status {}: {}", status,
                                                  gist_of(printed()))});
  }

  /// Lets the runner end by itself, and passes on what the ranks printed.
  void finish() {
    std::string rest;
    listen(Seconds{5}, rest);
    if (!options_.is_in_background) write_all(STDERR_FILENO, printed());
  }

 private:
  enum class Heard : std::uint8_t { ready, alive, record, fault, end, silence };

  Heard listen(Seconds timeout, std::string& rest) {
    constexpr std::array markers{marker::ready, marker::alive, marker::record, marker::fault};
    constexpr std::size_t longest_chatter = 1 << 20;
    const auto deadline = Clock::now() + std::chrono::duration_cast<Clock::duration>(
                                             std::chrono::duration<double>{timeout.value});
    for (std::string line; Clock::now() < deadline;) {
      if (const Event event = tree_.read_line(line, deadline); event != Event::line) {
        return event == Event::end ? Heard::end : Heard::silence;
      }
      for (std::size_t i = 0; i < markers.size(); ++i) {
        if (const std::size_t at = line.find(markers[i]); at != std::string::npos) {
          rest = line.substr(at + markers[i].size());
          if (markers[i] == marker::fault) note_fault(rest);
          return static_cast<Heard>(i);
        }
      }
      if (chatter_.size() < longest_chatter) chatter_ += line + '\n';
    }
    return Heard::silence;
  }

  void note_fault(std::string_view text) {
    if (faulty_order_) return;
    const auto [order, record] = cut(text, ' ');
    faulty_order_ = parse_count(order);
    fault_ = parse_record(record);
  }

  std::string printed() const { return tree_.errors() + chatter_; }

  const LaunchOptions& options_;
  ProcessTree tree_;
  std::string chatter_;
  Count order_ = 0;
  std::optional<Count> faulty_order_;
  Record fault_;
  bool is_over_ = false;
};

}  // namespace

void launch(std::span<const RunRequest> orders, const LaunchOptions& options,
            const LaunchHandlers& handlers, const VirtualCluster* cluster) {
  // SMPI's eager limit is a setting of the launch.
  std::map<std::pair<int, std::optional<Bytes>>, std::vector<const RunRequest*>> batches;
  for (const RunRequest& order : orders) {
    const bool is_smpi = options.backend == Backend::smpi;
    batches[{std::max(order.test.spec.ranks(), options.fewest_ranks),
             is_smpi ? order.costs.eager_limit : std::nullopt}]
        .push_back(&order);
  }
  const auto is_dropped = [&](const RunRequest* order) {
    return handlers.is_still_wanted && !handlers.is_still_wanted(order - orders.data());
  };
  for (auto& [key, batch] : batches) {
    for (std::erase_if(batch, is_dropped); !batch.empty(); std::erase_if(batch, is_dropped)) {
      Launch running{batch, options, cluster};
      auto next = batch.begin();
      for (; next != batch.end() && !running.is_over(); ++next) {
        handlers.on_record(*next - orders.data(),
                           running.next_record(options.timeout * (*next)->timeout_factor));
      }
      if (!running.is_over()) running.finish();
      batch.erase(batch.begin(), next);
    }
  }
}

}  // namespace collsim::mpi
