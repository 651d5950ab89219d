// Neighbourhood all-to-alls: a correct one, and two with the faults that libraries have had.

#include "collsim/core/algorithm.hpp"

namespace collsim {
namespace {

Task exchange(Comm comm, NeighborAlltoall call, bool receives_in_list_order) {
  const VirtualTopology& topology = *call.topology;
  Requests requests = comm.requests();
  for (int position = 0; position < call.output.count(); ++position) {
    const int index = receives_in_list_order ? position : topology.get_receive_index(position);
    const Rank source = topology.get_source(comm.rank(), index).rank;
    requests.add(comm.start_receive(call.output[index], source));
  }
  for (int index = 0; index < call.input.count(); ++index) {
    const Rank destination = topology.get_destination(comm.rank(), index).rank;
    requests.add(comm.start_send(call.input[index], destination));
  }
  co_await requests.wait_all();
}

Task exchange_correctly(Comm comm, NeighborAlltoall call) { return exchange(comm, call, false); }

Task exchange_in_list_order(Comm comm, NeighborAlltoall call) { return exchange(comm, call, true); }

Task assume_equal_degrees(Comm comm, NeighborAlltoall call) {
  for (int index = 0; index < call.output.count(); ++index)
    call.topology->get_destination(comm.rank(), index);
  return exchange(comm, call, false);
}

Declaration declare(std::string_view name) {
  return {.name = name, .serves = {{Collective::neighbor_alltoall}}};
}

const Registration correct{exchange_correctly, declare("correct")};
const Registration list_order{exchange_in_list_order, declare("list_order")};
const Registration equal_degrees{assume_equal_degrees, declare("equal_degrees")};

}  // namespace
}  // namespace collsim
