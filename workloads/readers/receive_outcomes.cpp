#include "collsim/workloads/readers/receive_outcomes.hpp"

#include <cctype>

#include "collsim/support/text.hpp"
#include "collsim/workloads/trace_headers.hpp"

namespace collsim::workloads {

CompletedRequest read_completed_request(LineReader& reader) {
  const auto [request, status] = cut(reader.read_word("a request"), ':');
  CompletedRequest completed{reader.parse_integer(request, "a request", 0, max_trace_number)};
  if (status.empty()) return completed;
  const auto [peer, tag] = cut(status, ':');
  completed.peer =
      static_cast<Rank>(reader.parse_integer(peer, "a peer", any_source, max_trace_number));
  completed.tag =
      static_cast<std::int32_t>(reader.parse_integer(tag, "a tag", any_tag, max_trace_number));
  return completed;
}

ReceiveOutcomeReader::ReceiveOutcomeReader(const std::string& path) : reader_{path} {
  read_collsim_header(reader_);
}

ReceiveOutcome ReceiveOutcomeReader::read_outcome(std::uint32_t line_number) {
  requested_line_number_ = line_number;
  outcomes_.erase(outcomes_.begin(), outcomes_.lower_bound(line_number));
  while (!outcomes_.contains(line_number)) {
    if (!reader_.read_line()) return {};
    if (std::isdigit(static_cast<unsigned char>(reader_.get_rest().front())) != 0) read_next_call();
  }
  return outcomes_.extract(line_number).mapped();
}

void ReceiveOutcomeReader::read_next_call() {
  reader_.read_word("the compute time");
  reader_.read_word("the duration");
  const std::string_view name = reader_.read_word("a call");
  if (name == "irecv") {
    open_receive_lines_[read_completed_request(reader_).request] = reader_.get_line_number();
  } else if (name == "wait" || name == "cancel" || name == "release") {
    while (reader_.has_word()) {
      const auto [request, peer, tag] = read_completed_request(reader_);
      add_outcome(request, {name == "cancel", peer, tag});
    }
  }
}

void ReceiveOutcomeReader::add_outcome(Count request, const ReceiveOutcome& outcome) {
  const auto receive = open_receive_lines_.extract(request);
  if (receive && receive.mapped() >= requested_line_number_) outcomes_[receive.mapped()] = outcome;
}

}  // namespace collsim::workloads
