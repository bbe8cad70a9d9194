#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"
#include "step.pb.h"

// The folder in which an agent and its steps keep what must outlive either. See docs/agent.md.
namespace allot::step {

inline constexpr std::uint32_t kStepVersion = 1;  // Of everything in step.proto.

enum class Generation : std::uint64_t {};  // Grows each time an agent takes over a spool.

// `KEY.ATTEMPT.COMPONENT.STEP`, where the last part of a batch step is `batch`.
std::string claim_name(const pb::StepRef& ref);
std::optional<pb::StepRef> parse_claim_name(std::string_view name);

// What a claim file says, up to the first part that is torn.
pb::Claim decode_claim(std::string_view bytes);

// Adds a part to an open claim file.
Result<> append_to_claim(const Fd& claim, const pb::Claim& part);

// The result of an attempt that never started, through a fault that any other job here would meet too.
pb::StepResult node_fault(std::string_view cause);

Result<std::string> kernel_boot_id();

class Spool {
 public:
  // Makes what is missing. Refuses a folder that another user could tamper with.
  static Result<Spool> open(const std::string& path);

  const std::string& path() const { return path_; }  // Absolute.

  // For an agent, once: keeps other agents out for as long as this process lives, and waits for any claim
  // being made. From then on the steps of earlier agents can make no claim, so claims() misses none.
  Result<Generation> take_over();

  // Random bytes that last as long as the claims do.
  Result<std::string> identity() const;

  // Creates the claim file, unless it exists or `generation` is no longer the latest.
  Result<Fd> claim(const pb::StepRef& ref, const pb::Claim& header, Generation generation) const;
  Result<std::vector<pb::StepRef>> claims() const;
  // A claim that has been cut short still names its step, if that is alive.
  Result<std::optional<pb::Claim>> read_claim(const pb::StepRef& ref) const;
  Result<> remove_claim(const pb::StepRef& ref) const;

  // Each step has a folder with its socket and its script. This makes it, and returns the listening socket.
  Result<Fd> add_step(const std::string& name) const;
  // A non-blocking connection, or no descriptor if the step is certainly dead.
  Result<Fd> connect_to_step(const std::string& name) const;
  // The same for the socket of a step that runs tasks, which is there from `is_ready` until its result.
  Result<Fd> listen_for_routes(const std::string& name) const;
  Result<Fd> connect_to_routes(const std::string& name) const;
  void remove_routes(const std::string& name) const;
  Result<std::vector<std::string>> steps() const;
  void remove_step(const std::string& name) const;

  // Returns the script's absolute path. Only `owner` can read it. A file that the step's last job left is
  // used again if it is just what would be written.
  Result<std::string> write_script(const std::string& step_name, std::string_view script,
                                   const pb::User& owner) const;
  void remove_script(const std::string& step_name) const;

  // Where extern steps listen for the PAM module. It is made if need be.
  Result<Fd> open_doors_folder() const;

  // An empty file, by whose locks a job's steps agree on which of them counts a device. None if that fails.
  Fd open_gauge_locks() const;

 private:
  Failed fail_at(std::string_view entry) const;
  Result<Fd> connect_to(const std::string& entry) const;
  // The name of the step that has this claim open, or an empty one.
  Result<std::string> find_holder(const std::string& claim) const;

  std::string path_;
  Fd root_;
  Fd claims_;
  Fd steps_;
  Fd fence_;
  Fd agent_lock_;
};

}  // namespace allot::step
