// Its parameters are declared in another order than its function takes them.

#include "collsim/core/algorithm.hpp"

namespace collsim {
namespace {

Task do_nothing(Comm /*comm*/, Bcast /*call*/, int /*radix*/, Bytes /*segment*/) { return {}; }

const Registration registration{
    do_nothing,
    {.name = "swapped",
     .serves = {{Collective::bcast}},
     .parameters = {Parameter::segment(Bytes{64}), Parameter::radix(2)}}};

}  // namespace
}  // namespace collsim
