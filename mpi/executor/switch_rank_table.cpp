#include "collsim/mpi/executor/switch_rank_table.hpp"

namespace collsim::mpi {

SwitchRankTable::SwitchRankTable(const AggregationEndpoints& aggregators)
    : ranks_{aggregators.ranks()} {
  for (EndpointId id = ranks_; id < aggregators.endpoints(); ++id) {
    mailboxes_.emplace_back().owner_rank = aggregators[id].owner_rank;
  }
}

void SwitchRankTable::push(EndpointId aggregator, std::optional<Delivery> delivery) {
  Mailbox& mailbox = mailboxes_[aggregator - ranks_];
  mailbox.deliveries.push_back(std::move(delivery));
  mailbox.arrivals.release();
}

void SwitchRankTable::dismiss_aggregators_of(EndpointId owner_rank) {
  for (int i = 0; i < std::ssize(mailboxes_); ++i) {
    if (mailboxes_[i].owner_rank == owner_rank) push(ranks_ + i, std::nullopt);
  }
}

std::optional<SwitchRankTable::Delivery> SwitchRankTable::take(EndpointId aggregator) {
  Mailbox& mailbox = mailboxes_[aggregator - ranks_];
  mailbox.arrivals.acquire();
  std::optional<Delivery> delivery = std::move(mailbox.deliveries.front());
  mailbox.deliveries.pop_front();
  return delivery;
}

}  // namespace collsim::mpi
