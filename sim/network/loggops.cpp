#include "collsim/sim/network/loggops.hpp"

#include <algorithm>
#include <vector>

#include "collsim/sim/network/event_queue.hpp"

namespace collsim::sim {
namespace {

class LogGopsNetwork final : public Network {
 public:
  explicit LogGopsNetwork(const platform::LogGops& model) : model_{model} {}

  void transmit(const platform::FlowKey& key, Bytes size, Token token) override {
    const auto bytes = static_cast<double>(std::max<Count>(size.value - 1, 0));
    const double gap = (model_.gap + model_.gap_per_byte * bytes).value;
    const double start =
        reserve_adapter(sending_free_times_, key.source.rank,
                        std::max(gap, (model_.overhead + model_.overhead_per_byte * bytes).value));
    const double transfer = std::max(model_.gap_per_byte, model_.overhead_per_byte).value * bytes;
    arrivals_.add(start + model_.latency.value, {token, gap, transfer, key.destination.rank});
  }

  void set_timer(Seconds when, Token token) override { ends_.add(when.value, token); }

  void run(Listener& listener) override {
    std::vector<Token> tokens;
    for (double next; (next = std::min(arrivals_.next(), ends_.next())) != never;) {
      now_ = std::max(now_, next);
      const double limit = same_instant_until(now_);
      arrivals_.take_until(limit, [&](const Arrival& arrival) {
        ends_.add(
            reserve_adapter(receiving_free_times_, arrival.rank, arrival.gap) + arrival.transfer,
            arrival.token);
      });
      tokens.clear();
      now_ = std::max(now_, ends_.take_until(limit, [&](Token token) { tokens.push_back(token); }));
      if (!tokens.empty()) listener.on_events(Seconds{now_}, tokens);
    }
  }

 private:
  /// The first byte of a message, reaching its receiver.
  struct Arrival {
    Token token;
    double gap;
    double transfer;
    int rank;
  };

  /// Returns when the adapter starts on this message. A switch has no rank, and no gap.
  double reserve_adapter(std::vector<double>& free_times, int rank, double duration) const {
    if (rank == platform::Device::no_rank) return now_;
    if (std::ssize(free_times) <= rank) free_times.resize(rank + 1);
    const double start = std::max(now_, free_times[rank]);
    free_times[rank] = start + duration;
    return start;
  }

  platform::LogGops model_;
  std::vector<double> sending_free_times_;
  std::vector<double> receiving_free_times_;
  EventQueue<Arrival> arrivals_;
  EventQueue<Token> ends_;
  double now_ = 0;
};

}  // namespace

std::unique_ptr<Network> make_loggops_network(const platform::LogGops& model) {
  return std::make_unique<LogGopsNetwork>(model);
}

}  // namespace collsim::sim
