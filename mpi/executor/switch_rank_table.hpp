#pragma once

#include <deque>
#include <optional>

#include "collsim/core/chain/aggregation_endpoints.hpp"
#include "collsim/mpi/executor/host.hpp"

namespace collsim::mpi {

/// Under SMPI, aggregators are ranks of their own, located at their switches. All ranks are in one
/// address space and share this object, through which aggregation tasks reach those ranks in no
/// time, as they do in the simulator. On a real library there is none, and an aggregator's owner
/// rank hosts it.
class SwitchRankTable {
 public:
  struct Delivery {
    AggregationTask aggregation_task;
    int first_tag = 0;
  };

  explicit SwitchRankTable(const AggregationEndpoints& aggregators);

  void give(const Delivery& delivery) { push(delivery.aggregation_task.aggregator, delivery); }
  /// Says that no more aggregation tasks will come from a rank.
  void dismiss_aggregators_of(EndpointId owner_rank);
  /// Waits for an aggregator's next aggregation task. Nothing once it has been dismissed.
  std::optional<Delivery> take(EndpointId aggregator);

 private:
  struct Mailbox {
    EndpointId owner_rank = 0;
    Semaphore arrivals;
    std::deque<std::optional<Delivery>> deliveries;
  };

  void push(EndpointId aggregator, std::optional<Delivery> delivery);

  int ranks_;
  std::deque<Mailbox> mailboxes_;
};

}  // namespace collsim::mpi
