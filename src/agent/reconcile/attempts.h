#pragma once

#include <string>
#include <unordered_map>

#include "agent/reconcile/host.h"
#include "agent/reconcile/retired.h"
#include "base/ids.h"

namespace allot::agent {

// The attempts on one node, from their launch until the controller says to forget them. It makes every
// decision about them, and leaves all I/O to its Host. docs/agent.md shows why none starts twice.
class Attempts {
 public:
  struct Identity {
    std::string node;
    std::string kernel_boot_id;
    std::string boot_id;  // The kernel's and the spool's.
    std::uint64_t generation = 0;
  };

  Attempts(Host& host, Identity identity) : host_(host), identity_(std::move(identity)) {}

  // Learns what earlier agents left. Call it first, once the spool has been taken over.
  Result<> resume();
  void recover_unattended();  // Call it when the first policy has come.

  const Identity& identity() const { return identity_; }
  pb::NodeReport report();

  // Fails for a launch meant for another node or boot, or from an epoch before `latest`.
  Result<> launch(pb::Launch launch, Epoch latest);
  void start(pb::StepOrder order);  // An attempt that is known already is ignored.
  void control(const pb::Control& control);
  void measure(const pb::StepRef& ref);

  void take_outcome(const std::string& step, const pb::StepOutcome& outcome);
  void take_disconnect(const std::string& step);

  // These two also remember a slot that was forgotten while a grant for it may be in force.
  bool knows(const pb::StepRef& ref) const;
  const pb::StepResult* result_of(const pb::StepRef& ref) const;  // Null unless it has ended.

  bool is_listed(const pb::StepRef& ref) const;                    // In the report.
  const std::string* ready_step_of(const pb::StepRef& ref) const;  // Null unless it is ready.
  bool uses_step(const std::string& step) const { return by_step_.contains(step); }
  bool has_jobs() const;

 private:
  struct Attempt {
    pb::StepReport report;
    std::string step;  // The allot-step that runs it, sweeps up after it or holds its result, if any does.
    bool is_ready = false;
    bool being_swept = false;
    int failed_sweeps = 0;
  };

  Attempt& add(const pb::StepRef& ref);
  void assign(Attempt& attempt, const std::string& step);
  Attempt* unassign(const std::string& step);
  void send(const Attempt& attempt, pb::StepOrder order);
  void end(Attempt& attempt, pb::StepResult result);
  void end_as_lost(Attempt& attempt);
  void end_unknown(const pb::StepRef& ref);
  void forget(const Attempt& attempt);
  void become_ready(Attempt& attempt);
  pb::StepReport report_on(const Attempt& attempt) const;
  void write_log(log::Level level, const Attempt& attempt, std::string_view text);

  // In recovery.cpp.
  Result<> recover(Attempt& attempt);
  void recover_or_retry(Attempt& attempt);
  void sweep(Attempt& attempt, const pb::Claim& claim);

  Host& host_;
  Identity identity_;
  std::uint64_t reports_made_ = 0;
  std::unordered_map<std::string, Attempt> attempts_;  // By claim name.
  std::unordered_map<std::string, Attempt*> by_step_;
  Retired retired_;
};

bool is_slot(const pb::StepRef& ref);  // Neither a script nor an extern step.

}  // namespace allot::agent
