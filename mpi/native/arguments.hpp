#pragma once

// What a library is passed. This needs no mpi.h, so that a program can be written from it too.

#include "collsim/core/call/call.hpp"
#include "collsim/core/call/collective_spec.hpp"
#include "collsim/core/call/native_options.hpp"

namespace collsim::mpi {

/// Whether MPI allows a valid spec. Its predefined ops take only its predefined types.
inline bool is_legal(const CollectiveSpec& spec) {
  if (!is_reduction(spec.collective) || !spec.op.predefined()) return true;
  const Datatype& type = spec.type;
  return type.is_predefined() && type.uniform_primitive() != Primitive::float16 &&
         type.uniform_primitive() != Primitive::bfloat16;
}

/// Whether the call has the object to free while it is pending, and a large-count form.
inline bool applies_to(NativeOptions options, const CollectiveSpec& spec, Mode mode) {
  const bool is_barrier = spec.collective == Collective::barrier;
  if (options.uses_large_counts && is_barrier) return false;
  if (options.freed_early == FreedObject::none) return true;
  if (mode == Mode::blocking || is_barrier) return false;
  if (options.freed_early == FreedObject::types) return !spec.type.is_predefined();
  return options.freed_early != FreedObject::op ||
         (is_reduction(spec.collective) && !spec.op.predefined());
}

/// On an inter-communicator the standard is not plain about which arguments are ignored, so there
/// they are given values that are right in any reading.
inline Call without_doubtful_poison(Call call, const CollectiveSpec& spec) {
  if (spec.communicator() == CommunicatorKind::intra) return call;
  const bool has_one_count =
      call.collective == Collective::bcast || call.collective == Collective::reduce;
  for (Shape* shape : {&call.send, &call.receive}) {
    if (!shape->type.is_null() || !shape->types.empty()) continue;
    shape->type = spec.type;
    shape->count = has_one_count ? spec.count : 0;
  }
  if (is_reduction(call.collective)) call.op = spec.op;
  return call;
}

}  // namespace collsim::mpi
