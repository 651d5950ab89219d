#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "collsim/core/virtual_topology.hpp"
#include "collsim/mpi/dropin/call_reader.hpp"
#include "collsim/mpi/dropin/setup.hpp"
#include "collsim/mpi/executor/communicator.hpp"

namespace collsim::dropin {

/// The drop-in's state for one of the program's communicators, with a private duplicate of it.
class Shadow : public std::enable_shared_from_this<Shadow> {
 public:
  /// All ranks of `comm`, of both its groups, make it together. `node` is equal on one machine.
  Shadow(MPI_Comm comm, int node, mpi::Engine& engine, const Setup& setup, bool serves_nonblocking);
  Shadow(const Shadow&) = delete;
  Shadow& operator=(const Shadow&) = delete;
  ~Shadow();

  /// The number of shadows in this process. Each holds communicators of the library.
  static int get_instance_count();
  /// The private intra-communicator.
  MPI_Comm comm() const { return comm_; }
  /// Whether all its ranks progress pending calls inside the library's blocking calls.
  bool serves_nonblocking() const { return serves_nonblocking_; }

  const Membership& membership() const { return communicator_->membership(); }
  EndpointId id() const { return membership().local[membership().rank]; }
  int ranks() const { return static_cast<int>(everyone_.size()); }
  /// Both groups.
  const std::vector<EndpointId>& everyone() const { return everyone_; }

  /// Null unless the drop-in can serve neighbourhood collectives on the communicator.
  const VirtualTopology::Pointer& get_topology() const { return topology_; }

  CallContext context_of(const Plan& plan, Mode mode) const;
  /// Whether every link of the chain declines a call at once, which all ranks then find.
  /// Throws CallError.
  bool is_declined(const Call& call, Mode mode);

  mpi::Communicator& communicator() { return *communicator_; }
  /// For the blocking call, of which there is one at a time.
  CallReader& reader() { return reader_; }

  /// A dissemination barrier among `peers`, which include this rank. `wait(request)` waits for
  /// each message.
  template <class Wait>
  void run_barrier(std::span<const EndpointId> peers, Wait wait) const {
    const auto own = static_cast<std::size_t>(std::ranges::find(peers, id()) - peers.begin());
    for (std::size_t step = 1; step < peers.size(); step *= 2) {
      std::array<MPI_Request, 2> requests{};
      PMPI_Irecv(nullptr, 0, MPI_BYTE, peers[(own + peers.size() - step) % peers.size()],
                 mpi::spare_tag(), comm_, requests.data());
      PMPI_Isend(nullptr, 0, MPI_BYTE, peers[(own + step) % peers.size()], mpi::spare_tag(), comm_,
                 &requests[1]);
      for (MPI_Request& request : requests) wait(request);
    }
  }

  /// Another private communicator, for the messages of COLLSIM_CHECK.
  MPI_Comm check_comm() const { return check_comm_; }
  int next_check_tag() { return static_cast<int>(checks_++ % mpi::spare_tag()); }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
  MPI_Comm check_comm_ = MPI_COMM_NULL;
  bool serves_nonblocking_;
  Count checks_ = 0;
  std::vector<EndpointId> everyone_;
  VirtualTopology::Pointer topology_;
  NodeMap nodes_;
  CutTable cuts_;
  const Chain* chain_;
  std::optional<SwitchTree> switches_;
  std::optional<mpi::Communicator> communicator_;
  CallReader reader_;
};

}  // namespace collsim::dropin
