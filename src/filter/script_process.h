#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>

#include "filter.pb.h"
#include "filter/wire.h"
#include "model/config.h"

namespace allot::filter {

// Runs job_submit.lua in a child, since nothing less can be stopped wherever it is: in a command, a file
// system or a pattern's match. The child is kept from one request to the next. Every call here waits.
class ScriptProcess {
 public:
  using Answer = std::function<pb::Reply(const pb::Request& query, Deadline deadline)>;

  // The child is this program again, which must hand kHostArgument to host_script. Its environment is a
  // fixed PATH and the variables.
  ScriptProcess(model::SubmitFilterPolicy policy, std::vector<std::string> variables, Answer answer);
  ScriptProcess(const ScriptProcess&) = delete;
  ScriptProcess& operator=(const ScriptProcess&) = delete;
  ~ScriptProcess() { stop(); }

  // Whatever goes wrong is a refusal.
  pb::FilterRuling rule(const pb::FilterCall& call);

 private:
  Result<> start();
  Result<pb::FilterRuling> converse(const pb::FilterCall& call);
  std::uint32_t interrupt();
  bool has_ended() const;
  int stop();

  model::SubmitFilterPolicy policy_;
  std::vector<std::string> variables_;
  Answer answer_;
  pid_t pid_ = 0;
  std::optional<Wire> wire_;  // There while pid_ is a child's that has not been reaped.
};

}  // namespace allot::filter
