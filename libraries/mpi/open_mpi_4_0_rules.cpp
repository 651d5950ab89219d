#include "collsim/libraries/mpi/open_mpi_rules.hpp"

namespace collsim::libraries {
namespace {

/// These rules compare the rank count with a linear function of the message size.
double get_rank_threshold(const CallFeatures& call, double ranks_per_byte, double intercept) {
  return ranks_per_byte * static_cast<double>(call.total_size.value) + intercept;
}

std::string_view choose_4_0_bcast(const CallFeatures& call) {
  if (call.size < Bytes{2048} || call.count <= 1) return "binomial_at_once(segment=0)";
  if (call.size < Bytes{370'728}) return "split_binary(segment=1KiB)";
  if (call.ranks < get_rank_threshold(call, 1.6134e-6, 2.1102)) return "pipeline(segment=128KiB)";
  if (call.ranks < 13) return "split_binary(segment=8KiB)";
  if (call.ranks < get_rank_threshold(call, 2.3679e-6, 1.1787)) return "pipeline(segment=64KiB)";
  if (call.ranks < get_rank_threshold(call, 3.2118e-6, 8.7936)) return "pipeline(segment=16KiB)";
  return "pipeline(segment=8KiB)";
}

std::string_view choose_4_0_reduce(const CallFeatures& call) {
  const auto exceeds = [&call](double ranks_per_kibibyte, double intercept) {
    return call.ranks > get_rank_threshold(call, ranks_per_kibibyte / 1024, intercept);
  };
  if (!call.op_commutes)
    return call.ranks < 12 && call.size < Bytes{2048} ? "linear" : "in_order_binary(segment=0)";
  if (call.ranks < 8 && call.size < Bytes{512}) return "linear";
  if (call.size < Bytes{call.ranks < 8 ? 20'480 : 2048} || call.count <= 1)
    return "binomial(segment=0)";
  if (exceeds(0.6016, 1.3496)) return "binomial(segment=1KiB)";
  if (exceeds(0.0410, 9.7128)) return "pipeline(segment=1KiB)";
  if (exceeds(0.0422, 1.1614)) return "binary(segment=32KiB)";
  return exceeds(0.0033, 1.6761) ? "pipeline(segment=32KiB)" : "pipeline(segment=64KiB)";
}

std::string_view choose_4_0_allreduce(const CallFeatures& call) {
  if (call.size < Bytes{10'000}) return "recursive_doubling";
  if (!call.op_commutes || call.count <= call.ranks) return "reduce_bcast";
  return call.size <= mebibytes(call.ranks) ? "ring" : "segmented_ring(segment=1MiB)";
}

std::string_view choose_4_0_reduce_scatter(const CallFeatures& call) {
  if (!call.op_commutes) return "reduce_then_scatter";
  const bool is_short = call.total_size <= kibibytes(call.has_power_of_two_ranks() ? 256 : 12) ||
                        call.ranks >= get_rank_threshold(call, 0.0012, 8);
  return is_short ? "recursive_halving" : "ring";
}

std::string_view choose_4_0_allgather(const CallFeatures& call) {
  if (call.ranks == 2) return "two_ranks";
  if (call.total_size >= Bytes{50'000}) return "neighbor_exchange";
  return call.collective == Collective::allgather ? "recursive_doubling" : "bruck";
}

std::string_view choose_4_0_alltoall(const CallFeatures& call) {
  if (call.ranks == 2) return "two_ranks";
  if (call.size < Bytes{200} && call.ranks > 12) return "bruck";
  return call.size < Bytes{3000} ? "linear" : "pairwise_shifted";
}

std::string_view choose_4_0_gather(const CallFeatures& call) {
  if (call.size > Bytes{92'160}) return "synchronized(segment=32KiB)";
  if (call.size > Bytes{6000}) return "synchronized(segment=1KiB)";
  return call.ranks > (call.size < kibibytes(1) ? 10 : 60) ? "binomial" : "sequential";
}

}  // namespace

std::string_view choose_open_mpi_4_0_algorithm(const CallFeatures& call) {
  using enum Collective;
  switch (call.collective) {
    case barrier:
      return call.has_power_of_two_ranks() ? "recursive_doubling" : "dissemination";
    case bcast:
      return choose_4_0_bcast(call);
    case gather:
      return choose_4_0_gather(call);
    case scatter:
      return call.ranks > 10 && call.size < Bytes{300} ? "binomial" : "sequential";
    case allgather:
    case allgatherv:
      return choose_4_0_allgather(call);
    case alltoall:
      return choose_4_0_alltoall(call);
    case alltoallv:
      return "pairwise_shifted";
    case reduce:
      return choose_4_0_reduce(call);
    case allreduce:
      return choose_4_0_allreduce(call);
    case reduce_scatter:
      return choose_4_0_reduce_scatter(call);
    case reduce_scatter_block:
      return "reduce_then_scatter";
    default:
      return {};
  }
}

}  // namespace collsim::libraries
