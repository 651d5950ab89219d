#include "collsim/platform/sharp_grant/sharp_grant.hpp"

#include <tuple>

#include <fmt/format.h>

#include "collsim/support/error.hpp"
#include "collsim/support/text.hpp"

namespace collsim::platform {

std::string encode_sharp_grant(const SharpGrant& grant) {
  std::string text =
      fmt::format("{}/{}/{}/{}/{}/{}/{}", flag_text(grant.has_group),
                  flag_text(grant.has_streaming_lock), grant.payload.value, grant.window,
                  grant.operation_time.value, grant.switch_time.value, grant.fold_rate.value);
  if (grant.streaming_from)
    text += fmt::format("/{}/{}", grant.streaming_from->value, grant.streaming_rate.value);
  return text;
}

std::optional<SharpGrant> decode_sharp_grant(std::string_view text) {
  const auto take_field = [&text] {
    std::string_view field;
    std::tie(field, text) = cut(text, '/');
    return field;
  };
  if (text.empty()) return std::nullopt;
  SharpGrant grant{parse_flag(take_field()), parse_flag(take_field())};
  if (text.empty()) return std::nullopt;
  grant.payload = Bytes{parse_count(take_field())};
  grant.window = parse_int(take_field());
  grant.operation_time = Seconds{parse_real(take_field())};
  grant.switch_time = Seconds{parse_real(take_field())};
  grant.fold_rate = BytesPerSecond{parse_real(take_field())};
  if (!text.empty()) {
    grant.streaming_from = Bytes{parse_count(take_field())};
    grant.streaming_rate = BytesPerSecond{parse_real(text)};
  }
  if (grant.payload < Bytes{1} || grant.window < 1 ||
      (grant.streaming_from && !(grant.streaming_rate.value > 0))) {
    throw InputError{"the switches' payload, window and streaming rate must be positive"};
  }
  return grant;
}

}  // namespace collsim::platform
