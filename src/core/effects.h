#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "agent.pb.h"
#include "base/log.h"

// What the core wants done. None of it may happen before the commit that covers it is durable.
namespace allot::core {

enum class WaiterId : std::uint64_t {};

// The sender fills in the script, the environment and the rest of the user.
struct LaunchEffect {
  pb::Launch launch;
  std::shared_ptr<const std::string> script;
  std::shared_ptr<const std::string> environment;
};

struct WaitOver {
  WaiterId waiter{};
  std::uint32_t exit_status = 0;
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

using Effect = std::variant<LaunchEffect, pb::Control, WaitOver, Mail, Notice>;

}  // namespace allot::core
