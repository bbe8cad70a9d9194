#pragma once

#include <array>
#include <string>

#include "base/file.h"
#include "step.pb.h"
#include "step/system.h"

// Where a task's three standard streams lead.
namespace allot::step {

inline constexpr std::string_view kNowhere = "/dev/null";

struct Lead {
  enum class Kind { client, terminal, file, labelled_file };
  Kind kind = Kind::client;
  std::string path;  // Absolute.
  Fd to_scribe;      // For a labelled file, until the task has it.
};
using Leads = std::array<Lead, 3>;

// A pattern of the spec's, filled in for one task.
std::string task_path(const pb::StepOrder& order, std::string_view pattern, std::uint32_t rank);

Leads plan_leads(const pb::StepOrder& order, std::uint32_t rank);

// The descriptors between allot-step and one task. Any may be missing. Standard error reaches the client
// until its file is open, so that a failure to open one is heard of.
struct Wiring {
  std::array<Fd, 3> theirs;
  std::array<Fd, 3> ours;
  Fd terminal;  // For resizing.
};
Result<Wiring> wire_task(const pb::StepOrder& order, Leads& leads);

// One that the user can open again, as /dev/stdout does.
Result<Pipe> make_pipe_for(const pb::User& user);

void resize_terminal(const Fd& terminal, const pb::TerminalSize& size);

// In the task's process, as the user. It truncates nothing: the scribe has.
Result<> open_leads(const Leads& leads);

}  // namespace allot::step
