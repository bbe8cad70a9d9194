#pragma once

#include <optional>
#include <string>

#include "step/errand.h"
#include "step/run.h"

namespace allot::step {

// What is done about a process that outlives SIGKILL: the agent is told, and UnkillableStepProgram is run.
class Unkillable {
 public:
  // The order and the host must outlast it.
  Unkillable(const pb::StepOrder& order, const RunHost& host) : order_(order), host_(host) {}

  void report(pid_t survivor);  // Only the first counts.
  void watch(Poller& poller);

  const std::string& fault() const { return fault_; }
  bool program_runs() const { return program_.has_value(); }

 private:
  void end_program(const Result<>& verdict);

  const pb::StepOrder& order_;
  const RunHost& host_;
  std::string fault_;
  std::optional<Errand> program_;
};

}  // namespace allot::step
