#include "collsim/platform/routing/policies.hpp"
#include "collsim/platform/routing/routed_wiring.hpp"
#include "collsim/support/mix.hpp"

namespace collsim::platform {
namespace {

class EcmpWiring final : public RoutedWiring {
 public:
  EcmpWiring(std::unique_ptr<Wiring> cables, const Routing& routing,
             const std::vector<double>& link_speeds)
      : RoutedWiring{std::move(cables), link_speeds}, routing_{routing} {}

  Route route_flow(const RouteKey& key) override {
    const std::uint64_t hash = mix(hash_connection(key), routing_.seed);
    return avoid_failed_links(get_cables().route_by_hash(key.from, key.to, hash), key, hash);
  }

  bool has_path_choice() const override { return routing_.queue_pairs > 1; }

  void select_paths(const RouteKey& /*key*/, double /*bytes*/, double /*now*/,
                    std::vector<PathIndex>& paths) override {
    for (int i = 0; i < routing_.queue_pairs; ++i) paths.push_back(static_cast<PathIndex>(i));
  }

 private:
  Routing routing_;
};

}  // namespace

std::unique_ptr<Wiring> make_ecmp_wiring(std::unique_ptr<Wiring> cables, const Routing& routing,
                                         const std::vector<double>& link_speeds) {
  return std::make_unique<EcmpWiring>(std::move(cables), routing, link_speeds);
}

}  // namespace collsim::platform
