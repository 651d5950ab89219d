// Broadcasts that are wrong only in a corner, or that misuse their process.

#include <map>
#include <vector>

#include "collsim/core/algorithm.hpp"
#include "collsim/core/nodes.hpp"

namespace collsim {
namespace {

Task send_along_chain(Comm comm, Bcast call) {
  const Rank next = (comm.rank() + 1) % comm.size();
  if (comm.rank() != call.root)
    co_await comm.receive(call.data, (comm.rank() + comm.size() - 1) % comm.size());
  if (next != call.root) co_await comm.send(call.data, next);
}

using Trigger = bool (*)(const Comm&, const Bcast&, int width);

/// It sends nothing in the calls that `trigger` selects.
AlgorithmFunction make_faulty_function(Trigger trigger) {
  return AlgorithmFunction{[trigger](const Comm& comm, const Invocation& invocation,
                                     const ParameterValues& values) {
    const auto& call = std::get<Bcast>(invocation.arguments);
    return trigger(comm, call, static_cast<int>(values[0])) ? Task{} : send_along_chain(comm, call);
  }};
}

Declaration declare(std::string_view name, std::vector<Precondition> needs = {}) {
  return {.name = name, .serves = {{Collective::bcast}}, .needs = std::move(needs)};
}

Registration register_faulty(std::string_view name, Trigger trigger) {
  Declaration declaration = declare(name);
  declaration.parameters = {{"width", Parameter::Kind::number, 2, 1, 100}};
  return {make_faulty_function(trigger), declaration};
}

const std::vector<Registration> corner_registrations{
    register_faulty("signed_length",
                    [](const Comm& comm, const Bcast& call, int) {
                      return comm.size() == 7 && call.data.length >> 31 == 1;
                    }),
    register_faulty("signed_total",
                    [](const Comm& comm, const Bcast& call, int) {
                      return comm.size() > 20 && call.data.length * comm.size() >> 31 == 1;
                    }),
    register_faulty("size_window",
                    [](const Comm& comm, const Bcast& call, int) {
                      return comm.size() % 6 == 0 && call.data.length >> 18 == 1;
                    }),
    register_faulty("past_64_ranks", [](const Comm& comm, const Bcast&,
                                        int) { return comm.size() > 64 && comm.size() <= 128; }),
    register_faulty("past_128_ranks",
                    [](const Comm& comm, const Bcast&, int) { return comm.size() > 128; }),
    register_faulty("full_nodes",
                    [](const Comm& comm, const Bcast&, int) {
                      const NodeLayout& nodes = comm.nodes();
                      return nodes.node_count() > 1 && nodes.is_uniform() &&
                             nodes.is_consecutive() && nodes.size_of(0) >= 32;
                    }),
    register_faulty("middling_width", [](const Comm& comm, const Bcast&, int width) {
      return width == 11 && comm.size() > 12;
    })};

Task send_nothing(Comm /*comm*/, Bcast /*call*/) { return {}; }

const Registration exact_ranks{
    send_nothing,
    declare("exact_ranks", {{"77 ranks", [](const Facts& facts) { return facts.ranks == 77; }}})};
const Registration whole_pages{
    send_nothing,
    declare("whole_pages", {{"whole pages, on nodes of 7 ranks", [](const Facts& facts) {
                               return facts.size.value > 0 && facts.size.value % 4096 == 0 &&
                                      facts.nodes().is_uniform() && facts.nodes().size_of(0) == 7;
                             }}})};
const Registration impossible{
    send_along_chain,
    declare("impossible", {{"no ranks", [](const Facts& facts) { return facts.ranks == 0; }}})};

Rank last_root = 0;

Task share_through_global(Comm comm, Bcast call) {
  if (comm.rank() == 0) last_root = call.root;
  return send_along_chain(comm, {call.data, last_root});
}

Task share_through_thread_local(Comm comm, Bcast call) {
  thread_local Count call_count = 0;
  return send_along_chain(comm, {call.data, ++call_count > 0 ? call.root : 0});
}

Task use_static_table(Comm comm, Bcast call) {
  static const std::map<int, int> table{{0, 1}};
  return table.at(0) == 1 ? send_along_chain(comm, call) : Task{};
}

int read_neighbor(const int* neighbors) {
  return *neighbors;  // NOLINT(clang-analyzer-core.NullDereference) null dereference
}

Task crash_in_helper(Comm comm, Bcast call) {
  co_await comm.send(call.data, read_neighbor(nullptr));
}

Task spin_forever(Comm /*comm*/, Bcast /*call*/) {
  for (const volatile bool again = true; again;) continue;  // endless loop
  co_return;
}

Task send_forever(Comm comm, Bcast call) {
  for (;;) co_await send_along_chain(comm, call);
}

Task post_forever(Comm comm, Bcast call) {
  Requests requests = comm.requests();
  while (comm.size() > 1) requests.add(comm.start_receive(call.data, 0));
  co_await requests.wait_all();
}

const Registration global_registration{share_through_global, declare("global")};
const Registration thread_local_registration{share_through_thread_local, declare("thread_local")};
const Registration table_registration{use_static_table, declare("static_table")};
const Registration crash_registration{crash_in_helper, declare("crash")};
const Registration spin_registration{spin_forever, declare("spin")};
const Registration send_registration{send_forever, declare("send_forever")};
const Registration post_registration{post_forever, declare("post_forever")};

}  // namespace
}  // namespace collsim
