#pragma once

#include <span>
#include <vector>

#include "collsim/core/declaration.hpp"
#include "collsim/importers/c/typed_buffer.hpp"

namespace collsim::importers {

/// Where a plug-in is loaded.
struct PluginImage {
  ByteRange mapped;
  ByteRange writable;  ///< Its global and static variables.
};

/// The global variable that holds a parameter.
struct ParameterBinding {
  void* variable;
  std::size_t size;
};

/// One rank's view of a plug-in's global and static variables in one call. Simulated ranks share
/// one loaded plug-in, so a rank that writes them gets a copy, which is swapped in while it runs.
class RankStatics {
 public:
  /// If not `shares_process`, this only sets the parameters.
  RankStatics(const PluginImage& image, std::span<const ParameterBinding> bindings,
              const ParameterValues& values, bool shares_process)
      : image_{image}, bindings_{bindings}, values_{values}, shares_process_{shares_process} {}
  RankStatics(const RankStatics&) = delete;
  RankStatics& operator=(const RankStatics&) = delete;
  ~RankStatics() { deactivate(); }

  /// Puts this rank's values in the variables, in place of those of any other rank.
  void activate();
  /// Restores the initial values, if this rank's are in the variables.
  void deactivate();
  /// Call it while this is active, before the rank writes a variable.
  void make_private_copy();

  const PluginImage& get_image() const { return image_; }
  bool has_private_copy() const { return !swapped_bytes_.empty(); }

 private:
  void swap_variables();

  const PluginImage& image_;
  std::span<const ParameterBinding> bindings_;
  const ParameterValues& values_;
  bool shares_process_;
  ParameterValues initial_values_{};
  std::vector<std::byte> swapped_bytes_;
};

}  // namespace collsim::importers
