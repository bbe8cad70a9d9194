#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/log.h"
#include "base/result.h"
#include "base/time.h"
#include "step.pb.h"

namespace allot::agent {

// All that Attempts asks of its machine: the real one's spool and steps, or the fault simulation's.
// None of these calls back into Attempts before it returns, except that `tell_watchers` may ask questions.
class Host {
 public:
  virtual ~Host() = default;

  virtual Result<std::vector<pb::StepRef>> claims() = 0;
  virtual Result<std::optional<pb::Claim>> read_claim(const pb::StepRef& ref) = 0;
  virtual Result<> remove_claim(const pb::StepRef& ref) = 0;

  // An allot-step is known by its name.
  enum class Purpose { launch, sweep };
  enum class Fate {
    reuse,
    dismiss,  // It exits once it has nothing to look after.
    dead,
  };
  virtual Result<std::string> acquire_step(Purpose purpose) = 0;
  virtual Result<bool> attach_step(const std::string& step) = 0;  // False if it is certainly dead.
  virtual void order_step(const std::string& step, pb::StepOrder order) = 0;
  virtual void let_go_of_step(const std::string& step, Fate fate) = 0;
  virtual bool has_policy() const = 0;  // Until then no step can be given a sweep.

  virtual void tell_controller(const pb::AgentMessage& message) = 0;
  // `news` is empty when the attempt has ended.
  virtual void tell_watchers(const pb::StepRef& ref, const pb::StepOutcome& news) = 0;
  virtual void write_log(log::Level level, const std::string& text) = 0;

  // After a pause, call Attempts::recover_unattended() and register again.
  virtual void recover_later() = 0;

  virtual Time wall_time() const = 0;
  virtual Duration skew() const = 0;  // How far that is ahead of the controller's.
};

}  // namespace allot::agent
