#include "collsim/calibration/measurement.hpp"

#include <algorithm>
#include <cctype>

#include <fmt/core.h>

#include "collsim/calibration/readers/source.hpp"
#include "collsim/reports/escape.hpp"
#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"
#include "collsim/support/text_file.hpp"

namespace collsim::calibration {
namespace {

constexpr Bytes largest_size = gibibytes(64);

int count_left_out(const Measurements& measurements) {
  int total = 0;
  for (const auto& [reason, count] : measurements.left_out) total += count;
  return total;
}

void read_source(Source& source) {
  const std::string_view text = trim(source.text);
  if (text.starts_with('{') && text.contains("\"results\"")) {
    read_own_results(source);
  } else if (is_csv(source)) {
    read_csv(source);
  } else {
    read_log(source);
  }
}

}  // namespace

std::string_view Measurement::benchmark() const {
  if (pattern == Pattern::collective) return name_of(selection.algorithm->collective);
  return pattern == Pattern::ping_pong ? "ping-pong" : "stream";
}

std::string Measurement::algorithm() const {
  return pattern == Pattern::collective ? to_string(selection) : "";
}

void Measurements::add(Measurement row) {
  if (row.size < Bytes{} || row.size > largest_size)
    throw InputError{"the size must be from 0 to 64 GiB"};
  if (row.layout.ranks < 1 || row.layout.ranks > max_measured_ranks ||
      row.layout.ranks_per_node < 1)
    throw InputError{fmt::format("a job must have from 1 to {} ranks", max_measured_ranks)};
  if (!(row.time >= Seconds{} && row.time < Seconds{1e5}))
    throw InputError{"the time must be from zero to a day, and a rate above zero"};
  const bool is_empty_call = row.pattern == Pattern::collective && row.size == Bytes{} &&
                             row.selection.algorithm->collective != Collective::barrier;
  if (is_empty_call || row.layout.ranks == 1 || row.time == Seconds{}) {
    ++left_out["the size or the time is zero, or the job has one rank"];
  } else {
    rows.push_back(std::move(row));
  }
}

std::string lower_case(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

Measurements read_measurements(std::span<const std::string> paths, Layout layout,
                               std::optional<Collective> collective) {
  Measurements all;
  for (const std::string& path : paths) {
    Source source{path, read_text_file(path), {layout, collective}, all};
    const std::size_t row_count = all.rows.size();
    const int left_out_count = count_left_out(all);
    read_source(source);
    if (all.rows.size() > row_count) continue;
    if (!source.first_error.empty()) throw InputError{source.first_error};
    if (count_left_out(all) > left_out_count) continue;
    throw InputError{fmt::format(
        "{}: it has no timings; give an OSU, IMB or nccl-tests log, a CSV file with the columns "
        "collective, nodes, bytes and median_us, or the results of collsim run",
        path)};
  }
  if (all.rows.empty() && !paths.empty()) {
    const auto& reason = std::ranges::max_element(all.left_out, {}, [](const auto& entry) {
                           return entry.second;
                         })->first;
    throw InputError{
        fmt::format("{}: it has no timings to use: {}", paths.front(), reports::printable(reason))};
  }
  if (std::ranges::contains(all.rows, true, &Measurement::on_gpu) &&
      std::ranges::contains(all.rows, false, &Measurement::on_gpu)) {
    all.notes.insert(
        "some rows time GPU buffers and others host buffers; calibrate each kind alone");
  }
  return all;
}

std::string left_out_text(const Measurements& measurements) {
  constexpr std::size_t max_reasons = 40;
  std::string text;
  std::size_t reason_count = 0;
  int unlisted_count = 0;
  for (const auto& [reason, count] : measurements.left_out) {
    if (++reason_count > max_reasons) {
      unlisted_count += count;
    } else {
      text += fmt::format("Left out {} {}: {}.\n", count, count == 1 ? "row" : "rows",
                          reports::printable(reason));
    }
  }
  if (unlisted_count > 0)
    text += fmt::format("Left out {} more rows for other reasons.\n", unlisted_count);
  for (const std::string& note : measurements.notes)
    text += fmt::format("Note: {}.\n", reports::printable(note));
  return text;
}

}  // namespace collsim::calibration
