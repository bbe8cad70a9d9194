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
#include "base/time.h"

// What the core wants done. None of it may happen before the commit that covers it is durable.
namespace allot::core {

enum class WaiterId : std::uint64_t {};

// The sender fills in the script and the environment, if there are any, and the rest of the user.
struct LaunchEffect {
  pb::Launch launch;
  std::string particulars;  // More of the Launch, already encoded.
  std::shared_ptr<const std::string> script;
  std::shared_ptr<const std::string> environment;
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

struct Mail {
  std::string recipient;
  std::string subject;
  std::vector<std::string> variables;
};

struct Notice {
  log::Level level = log::Level::info;
  std::string text;
};

using Effect = std::variant<LaunchEffect, pb::Control, Answer, RunHook, Mail, Notice>;

}  // namespace allot::core
