#pragma once

#include <optional>

#include "collsim/platform/description.hpp"
#include "collsim/sim/network/model.hpp"

namespace collsim::scenarios {

/// Translates the options in the <config> of a SimGrid XML file into the size factors, overheads
/// and protocol costs of `description`. Returns the network model that it names, if any.
/// Throws an InputError for a malformed value.
std::optional<sim::Model> read_xml_config(const platform::XmlFile& file,
                                          platform::Description& description);

}  // namespace collsim::scenarios
