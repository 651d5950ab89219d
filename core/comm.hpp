#pragma once

#include "collsim/core/endpoint.hpp"
#include "collsim/core/request.hpp"

namespace collsim {

class NodeLayout;

/// One rank's view of a communicator, and every verb that an algorithm has. Pass it by value.
///
/// Peers are ranks of the remote group on an inter-communicator. A send may wait for its receive,
/// so an algorithm must not rely on buffering. An empty slice is still a message.
class Comm {
 public:
  Comm(Endpoint& endpoint, const Membership& membership)
      : endpoint_{&endpoint}, membership_{membership} {}

  Rank rank() const { return membership_.rank; }
  int size() const { return membership_.local.size; }
  /// The number of peers: the same as `size` on an intra-communicator.
  int remote_size() const { return membership_.remote.size; }
  bool is_inter() const { return membership_.is_inter(); }
  /// True on one side of an inter-communicator, to break a tie between the groups.
  bool is_first_group() const { return membership_.local[0] <= membership_.remote[0]; }
  bool op_commutes() const { return endpoint_->context().op_commutes; }
  const NodeLayout& nodes() const;

  /// This rank's own group, as an intra-communicator.
  Comm local() const { return within(membership_.local, rank()); }
  /// The ranks `first`, `first + stride` and so on, which must include this one.
  Comm subgroup(Rank first, int count, int stride = 1, Location where = Location::current()) const;
  /// The ranks on this rank's node.
  Comm node() const;
  /// One rank of each node: those at this rank's position. On nodes of unequal sizes only the
  /// leaders, at position 0, may ask.
  Comm across_nodes() const;

  Request start_send(Slice data, Rank to, Location where = Location::current()) const {
    return request(post({.slice = data, .where = where, .direction = Direction::send}, to));
  }
  Request start_receive(Slice into, Rank from, Location where = Location::current()) const {
    return request(post({.slice = into, .where = where, .direction = Direction::receive}, from));
  }
  Wait wait(Request request, Location where = Location::current()) const {
    return {*endpoint_, request.claim(where)};
  }
  Requests requests() const { return Requests{*endpoint_}; }

  Wait send(Slice data, Rank to, Location where = Location::current()) const {
    return wait(start_send(data, to, where));
  }
  Wait receive(Slice into, Rank from, Location where = Location::current()) const {
    return wait(start_receive(into, from, where));
  }
  /// Sends and receives at once.
  Wait exchange(Slice data, Rank to, Slice into, Rank from,
                Location where = Location::current()) const {
    Requests both = requests();
    both.add(start_receive(into, from, where));
    both.add(start_send(data, to, where));
    return both.wait_all();
  }

  /// Control messages: the only values that an algorithm can read.
  Request start_send_integer(Count value, Rank to, Location where = Location::current()) const {
    return request(post(
        {.where = where, .integer = value, .direction = Direction::send, .is_control = true}, to));
  }
  Wait send_integer(Count value, Rank to, Location where = Location::current()) const {
    return wait(start_send_integer(value, to, where));
  }
  WaitForInteger receive_integer(Rank from, Location where = Location::current()) const {
    return {*endpoint_,
            post({.where = where, .direction = Direction::receive, .is_control = true}, from)};
  }

  /// `result = left op right`, element by element. The result may be either operand.
  void reduce(Slice left, Slice right, Slice result, Location where = Location::current()) const {
    if (left.length != result.length) throw_unequal(left, result, where);
    if (right.length != result.length) throw_unequal(right, result, where);
    if (!result.empty()) endpoint_->reduce(left, right, result, where);
  }
  /// Copying a slice onto itself does nothing, so code that copies its input serves in place too.
  void copy(Slice from, Slice to, Location where = Location::current()) const {
    if (from.length != to.length) throw_unequal(from, to, where);
    if (!to.empty() && from != to) endpoint_->copy(from, to, where);
  }

  /// Fills a slice with zero bytes, for padding: memory that was never written must not be sent.
  void clear(Slice slice, Location where = Location::current()) const {
    copy({BufferId::zeros, slice.unit, 0, slice.length}, slice, where);
  }

  /// A new, uninitialised buffer of `length` elements like those of `like`, until the call ends.
  Slice scratch(Slice like, Count length, Location where = Location::current()) const;
  Slice scratch(Slice like) const { return scratch(like, like.length); }
  Blocks scratch(const Blocks& like) const { return like.over(scratch(like.whole())); }

  /// The number of chain components that this call is nested in.
  int depth() const { return depth_; }
  Comm nested() const {
    Comm deeper = *this;
    ++deeper.depth_;
    return deeper;
  }

  Endpoint& endpoint() const { return *endpoint_; }
  const Membership& membership() const { return membership_; }

 private:
  Comm within(Group group, Rank position) const {
    Comm part = *this;
    part.membership_ = {group, group, position};
    return part;
  }

  Transfer* post(TransferDescriptor descriptor, Rank peer) const {
    if (peer < 0 || peer >= remote_size()) [[unlikely]] {
      if (peer != nobody) throw_bad_peer(peer, descriptor.where);
      return nullptr;
    }
    endpoint_->count_step(descriptor.where);
    descriptor.peer = membership_.remote[peer];
    descriptor.branch_id = endpoint_->current_stack().branch_id;
    return &endpoint_->post(descriptor);
  }
  static Request request(Transfer* transfer) {
    return transfer != nullptr ? Request{*transfer} : Request{};
  }

  [[noreturn]] void throw_bad_peer(Rank peer, Location where) const;
  [[noreturn]] static void throw_unequal(Slice source, Slice target, Location where);

  Endpoint* endpoint_;
  Membership membership_;
  int depth_ = 0;
};

}  // namespace collsim
