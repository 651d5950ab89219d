#include <algorithm>
#include <iterator>
#include <map>

#include <fmt/format.h>

#include "collsim/reports/escape.hpp"
#include "collsim/reports/schedule/formats.hpp"
#include "collsim/support/error.hpp"

namespace collsim::reports {
namespace {

constexpr std::size_t max_drawn_ranks = 256;
constexpr std::size_t max_drawn_messages = 50'000;

constexpr std::string_view schedule_style = R"(
:root { color-scheme: light dark; font: 15px system-ui, sans-serif }
body { margin: 1.5rem }
h1 { font-size: 1.2rem } h2 { font-size: 1.05rem }
.scroll { overflow-x: auto }
svg text { fill: currentColor; font-size: 11px }
svg .rank { stroke: #8885 }
svg g line { stroke: var(--color); stroke-width: 1.5 } svg g circle { fill: var(--color) }
svg g:hover line { stroke-width: 4 }
table { border-collapse: collapse; font-size: 12px }
td, th { border: 1px solid #8884; padding: 2px 6px; text-align: right }
.fault { color: #d33 }
)";

/// Ranks are rows, and each message runs from its round's column to the next.
void append_message_diagram(std::string& page, const Recording& recording) {
  constexpr Count margin = 70;
  constexpr Count row_height = 44;
  constexpr Count round_width = 150;
  const auto get_x = [](Count round) { return margin + round * round_width; };
  const auto get_y = [](Count rank) { return 40 + rank * row_height; };
  const auto output = std::back_inserter(page);

  Count round_count = 0;
  std::map<std::pair<EndpointId, Count>, int> send_counts;
  for (const RecordedMessage& message : recording.messages) {
    round_count = std::max(round_count, message.round + 1);
    ++send_counts[{message.sender, message.round}];
  }
  const Count rank_count = std::ssize(recording.schedule);
  fmt::format_to(
      output, R"(<svg role="img" aria-label="Messages by rank and round" width="{}" height="{}">)",
      get_x(round_count) + 20, get_y(rank_count));
  for (Count round = 0; round < round_count; ++round) {
    fmt::format_to(output, R"(<text x="{}" y="14">round {}</text>)", get_x(round) + 50, round);
  }
  for (Count rank = 0; rank < rank_count; ++rank) {
    fmt::format_to(
        output,
        R"(<text x="0" y="{0}" dy="4">rank {1}</text><line class="rank" x1="{2}" x2="{3}" y1="{0}" y2="{0}"/>)"
        "\n",
        get_y(rank), rank, margin, get_x(round_count));
  }
  for (const RecordedMessage& message : recording.messages) {
    const ScheduleStep& send = recording.schedule[message.sender].get_step(message.send);
    const ScheduleStep& receive = recording.schedule[message.receiver].get_step(message.receive);
    constexpr Count hue_step = 137;
    const Count block = send.source.offset / std::max<Count>(send.source.length, 1);
    fmt::format_to(
        output,
        R"(<g style="--color:hsl({} 65% 48%);"><title>{} of rank {} to {} of rank {}, {} bytes&#10;{}</title>)"
        R"(<line x1="{}" y1="{}" x2="{x}" y2="{y}"/><circle cx="{x}" cy="{y}" r="3"/>)",
        block % 360 * hue_step % 360, to_string(send.source), message.sender,
        to_string(receive.target), message.receiver, send.source.bytes().value,
        escape_markup(to_string(send.where)), get_x(message.round) + 4, get_y(message.sender),
        fmt::arg("x", get_x(message.round + 1) - 4), fmt::arg("y", get_y(message.receiver)));
    // Several labels at one point could not be read.
    if (send_counts[{message.sender, message.round}] == 1) {
      fmt::format_to(output, R"(<text x="{}" y="{}">{}</text>)", get_x(message.round) + 6,
                     get_y(message.sender) - 5, to_string(send.source));
    }
    page += "</g>\n";
  }
  page += "</svg>";
}

void append_traffic_matrix(std::string& page, const Recording& recording) {
  const std::size_t rank_count = recording.schedule.size();
  std::vector<Count> bytes(rank_count * rank_count);
  for (const RecordedMessage& message : recording.messages) {
    bytes[message.sender * rank_count + message.receiver] +=
        recording.schedule[message.sender].get_step(message.send).source.bytes().value;
  }
  const auto max_bytes = static_cast<double>(std::max<Count>(std::ranges::max(bytes), 1));
  const auto output = std::back_inserter(page);
  page += R"(<table id="traffic"><tr><th>from \ to)";
  for (std::size_t rank = 0; rank < rank_count; ++rank) fmt::format_to(output, "<th>{}", rank);
  for (std::size_t cell = 0; cell < bytes.size(); ++cell) {
    if (cell % rank_count == 0) fmt::format_to(output, "\n<tr><th>{}", cell / rank_count);
    if (bytes[cell] == 0) {
      page += "<td>";
    } else {
      fmt::format_to(output, R"(<td style="background:rgb(60 130 220 / {:.2f});">{})",
                     0.1 + 0.6 * static_cast<double>(bytes[cell]) / max_bytes, bytes[cell]);
    }
  }
  page += "</table>";
}

}  // namespace

std::string format_schedule_html(const Recording& recording, std::string_view title) {
  if (recording.schedule.size() > max_drawn_ranks ||
      recording.messages.size() > max_drawn_messages) {
    throw InputError{fmt::format(
        "a page draws at most {} ranks and {} messages, and this case has {} and {}; use --format "
        "text",
        max_drawn_ranks, max_drawn_messages, recording.schedule.size(), recording.messages.size())};
  }
  std::string page = fmt::format(
      "<!doctype html>\n<html lang=\"en\"><meta "
      "charset=\"utf-8\"><title>{0}</title>\n<style>{1}</style>\n<h1>{0}</h1>\n",
      escape_markup(title), schedule_style);
  if (recording.fault) {
    page += fmt::format("<p class=\"fault\">The call did not end: {}</p>\n",
                        escape_markup(recording.fault->what()));
  }
  page +=
      "<h2>Messages</h2>\n<p>Each line runs from a sender to its receiver, which has the dot. Its "
      "color follows the offset of what is sent. Point at a line for its buffers and its source "
      "line.</p>\n"
      "<div class=\"scroll\">";
  append_message_diagram(page, recording);
  page += "</div>\n<h2>Bytes sent</h2>\n<div class=\"scroll\">";
  append_traffic_matrix(page, recording);
  return page + "</div>\n</html>\n";
}

}  // namespace collsim::reports
