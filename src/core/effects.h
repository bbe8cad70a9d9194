#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent.pb.h"
#include "base/ids.h"
#include "base/log.h"
#include "base/result.h"
#include "base/time.h"

// What the core wants done. None of it may happen before the commit that covers it is durable.
namespace allot::core {

enum class WaiterId : std::uint64_t {};

// The sender adds the user, and the script and the environment if there are any. A thousand of these may
// await one commit, so each is already in the form in which it travels.
struct LaunchEffect {
  JobKey job{};
  Uid uid{};
  Gid gid{};
  std::string node;
  std::string encoded;  // The rest of the Launch.
  std::shared_ptr<const std::string> script;
  std::shared_ptr<const std::string> environment;

  pb::Launch decoded() const {
    pb::Launch launch;
    const bool is_decoded = launch.ParseFromString(encoded);
    ALLOT_ASSERT(is_decoded);
    return launch;
  }
};

// The Control that follows every end.
struct Forget {
  JobKey job{};
  std::uint32_t attempt = 0;
  std::optional<std::uint32_t> step;
  std::string node;

  pb::Control control() const {
    pb::Control control;
    control.mutable_ref()->set_job_key(raw(job));
    control.mutable_ref()->set_attempt(attempt);
    if (step) control.mutable_ref()->set_step(*step);
    control.set_node(node);
    control.set_verb(pb::Control::FORGET);
    return control;
  }
};

// To a request that had none at first.
struct Answer {
  WaiterId waiter{};
  pb::Reply reply;
};

struct HookRef {
  JobKey job{};
  std::uint32_t attempt = 0;
  pb::JobRecord::Stage stage{};
};

// PrologSlurmctld or EpilogSlurmctld. Core::hook_ended() is to be told how it went.
struct RunHook {
  HookRef ref;
  std::vector<std::string> patterns;
  std::vector<std::string> variables;
  std::optional<std::chrono::seconds> timeout;
};

// FenceProgram. Ask Core::confirm_fence() just before running it, and then tell Core::fence_ended().
struct RunFence {
  std::string node;
  std::string program;
  std::vector<std::string> variables;
  std::chrono::seconds timeout{};
};

inline constexpr std::size_t kFencesAtOnce = 16;  // For one core.

// The orders before this were decided before the node had its present link. See OrderGate.
struct NewLink {
  std::string node;
};

struct Mail {
  std::string recipient;
  std::string subject;
  std::vector<std::string> variables;
};

struct Notice {
  log::Level level = log::Level::info;
  std::string text;
};

using Effect =
    std::variant<LaunchEffect, Forget, pb::Control, Answer, RunHook, RunFence, NewLink, Mail, Notice>;

}  // namespace allot::core
