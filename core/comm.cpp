#include "collsim/core/comm.hpp"

#include <fmt/core.h>

#include "collsim/core/nodes.hpp"

namespace collsim {

const NodeLayout& Comm::nodes() const {
  return endpoint_->context().nodes->layout_of(membership_.local);
}

Comm Comm::subgroup(Rank first, int count, int stride, Location where) const {
  const auto inside = [this](Count candidate) { return candidate >= 0 && candidate < size(); };
  const bool exists =
      count > 0 && stride != 0 && inside(first) && inside(first + Count{count - 1} * stride);
  const Rank position = exists ? (rank() - first) / stride : -1;
  if (position < 0 || position >= count || first + position * stride != rank()) {
    throw Fault{FaultKind::bad_peer,
                fmt::format("rank {} of {} is not in a subgroup of {} from {} in steps of {}",
                            rank(), size(), count, first, stride),
                where};
  }
  return within(membership_.local.part(first, count, stride), position);
}

Comm Comm::node() const {
  const NodeLayout& layout = nodes();
  return within(layout.members_of(layout.node_of(rank())), layout.position_of(rank()));
}

Comm Comm::across_nodes() const {
  const NodeLayout& layout = nodes();
  return within(layout.across_nodes(layout.position_of(rank())), layout.node_of(rank()));
}

Slice Comm::scratch(Slice like, Count length, Location where) const {
  Bytes size;
  if (length < 0 || __builtin_mul_overflow(length, like.unit, &size.value)) {
    throw Fault{FaultKind::out_of_bounds,
                fmt::format("there can be no scratch of {} elements", length), where};
  }
  endpoint_->count_step(where);
  return {endpoint_->allocate(size), like.unit, 0, length};
}

void Comm::throw_bad_peer(Rank peer, Location where) const {
  const std::string name = peer == this_root ? "this_root" : std::to_string(peer);
  throw Fault{FaultKind::bad_peer,
              fmt::format("the peer {} is not a rank from 0 to {}", name, remote_size() - 1),
              where};
}

void Comm::throw_unequal(Slice source, Slice target, Location where) {
  throw Fault{FaultKind::size_mismatch,
              fmt::format("{} and {} differ in length", to_string(source), to_string(target)),
              where};
}

}  // namespace collsim
