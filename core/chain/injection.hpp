#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "collsim/core/group.hpp"

namespace collsim {

/// Where in a component's work a fault strikes.
enum class Stage : std::uint8_t {
  context,   ///< Creating what a process needs once.
  creation,  ///< Creating what a group needs once.
  init,
  post,
  mid_flight,  ///< The data has begun to move, and the output is spoilt.
  use_mpi,     ///< The backend answers that the library should do it.
  error,       ///< The backend answers with an error, after which there is no fallback.
};

/// A fault that a component meets in every call, or in one.
struct Injection {
  enum class Place : std::uint8_t { all_ranks, one_rank, a_switch };

  std::string component;
  Stage stage = Stage::init;
  Place place = Place::all_ranks;
  EndpointId rank = 0;
  std::string transport;  ///< If not empty, only this transport of the component fails.
  int call_number = 0;    ///< If not 0, only this call on a communicator fails, counted from 1.
};

std::string_view name_of(Stage stage);

/// Such as `sharp:post@3`, `sharp:mid_flight@switch`, `ucc/sharp:init@all` or `fca:post@all#2`.
std::string to_string(const Injection& injection);
/// Throws InputError.
Injection parse_injection(std::string_view text);

}  // namespace collsim
