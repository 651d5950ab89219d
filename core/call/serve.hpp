#pragma once

#include "collsim/core/call/plan.hpp"
#include "collsim/core/registry/selection.hpp"

namespace collsim {

/// The coroutine of a program's own call: by the chain if the endpoint's context has one, and
/// otherwise by `selection`. It charges for packing, and gives an all-to-all or a reduce-scatter in
/// place the separate buffers that algorithms expect. The plan need not outlive it.
Task serve(const Selection& selection, const Comm& comm, const Plan& plan);

}  // namespace collsim
