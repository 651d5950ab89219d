#pragma once

#include <memory>
#include <string>
#include <vector>

#include "collsim/core/chain/component.hpp"
#include "collsim/core/chain/rule.hpp"
#include "collsim/core/registry/dispatch_log.hpp"

namespace collsim {

/// A chain as the user wrote it.
struct ChainText {
  std::vector<LinkText> links;
  std::vector<Injection> faults;
  /// It serves OpenSHMEM's reductions, of which an empty one succeeds at once.
  bool is_shmem = false;
};

/// Such as `fca(min_ranks=2),sharp,auto`, then `!sharp:post@1` for each fault.
std::string to_string(const ChainText& chain);
/// Reads what to_string writes. Throws InputError.
ChainText parse_chain(std::string_view text);

/// An ordered list of components. Each serves a call or declines it, and then the next is tried.
/// What all of them decline goes to `auto`. It never changes, so all ranks can share one.
class Chain {
 public:
  /// Throws InputError.
  explicit Chain(ChainText text);
  Chain(const Chain&) = delete;
  Chain& operator=(const Chain&) = delete;
  ~Chain() = default;

  const ChainText& text() const { return text_; }
  /// Those of all the links together, without the stages.
  const Component::Traits& traits() const { return traits_; }
  Component::Traits traits_of(std::size_t link) const { return links_[link].component->traits(); }
  /// Whether a fault is injected that is to end calls in an error.
  bool may_end_in_error() const { return may_end_in_error_; }
  /// The highest call number that a fault names, or 0 if none does.
  int get_last_faulty_call() const { return last_faulty_call_; }

  /// Whether every link that the user named declines at once.
  bool declines_outright(const Facts& facts, const CallContext& context) const;
  /// The reasons, if it does.
  std::vector<Decline> outright_declines(const Facts& facts, const CallContext& context) const;

  /// The endpoint's context must name this chain, and if it has state the endpoint needs a
  /// ComponentInitState.
  Task serve(const Comm& comm, const Invocation& call, LocalFacts local) const;

 private:
  struct Link {
    std::string_view name;
    LinkRule rule;
    std::unique_ptr<Component> component;
    std::vector<Injection> faults;

    std::string_view refusal(const Facts& facts, const CallContext& context) const;
  };

  void add_link(const LinkText& text);
  void add_fault(const Injection& fault);
  Task offer(Comm comm, Invocation call, LocalFacts local) const;
  Task offer_and_share_errors(Comm comm, Invocation call, LocalFacts local) const;

  ChainText text_;
  std::vector<Link> links_;
  Component::Traits traits_;
  bool may_end_in_error_ = false;
  int last_faulty_call_ = 0;
};

}  // namespace collsim
