#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "net/connection.h"
#include "step.pb.h"

// What a grant allows. See docs/security.md.
namespace allot::agent {

// Why a route does not lead to some slots.
struct Setback {
  std::string cause;
  bool is_final = false;  // A fresh grant would fare no better.
};

// Who opens a route: a user on this machine, as the kernel says, or else an agent, as its certificate does.
struct Presenter {
  std::optional<Uid> user;
  std::string agent;
};

// What the agent that judges a grant knows.
struct Verifier {
  std::string_view name;
  const net::PublicKey* controller = nullptr;  // Null until one has welcomed it.
  Epoch epoch{};
  Time now;  // By the controller's clock.
};

// Returns the grant if it is genuine, current and the presenter's, and if the ends and the specs fit it.
tl::expected<pb::Grant, Setback> check_route(const pb::OpenRoute& open, const Presenter& presenter,
                                             const Verifier& verifier);

// The order that starts a slot of a checked route, if the grant lets the agent of this boot and generation do
// so.
tl::expected<pb::StepOrder, Setback> order_for(const pb::OpenRoute& open, const pb::Grant& grant,
                                               std::uint32_t slot, std::string_view boot_id,
                                               std::uint64_t generation);

}  // namespace allot::agent
