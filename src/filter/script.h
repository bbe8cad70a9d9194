#pragma once

#include <optional>

#include "filter/interpreter.h"

namespace allot::filter {

// job_submit.lua, loaded again whenever its text has changed. It may block for ever: see ScriptProcess.
class Script {
 public:
  Script(std::string path, std::size_t memory_bytes, Ask ask);

  // A fault of the script's is a refusal. A call without a request only loads it.
  pb::FilterRuling rule(pb::FilterCall call);

  // The line that runs, or 0. Any thread may ask.
  std::uint32_t line() const { return line_; }

 private:
  Result<> load(Session& session);
  Result<> run(Session& session, Draft& draft);
  Result<> rule_on_submission(Session& session, pb::Submit& submit);
  void rule_on_update(Session& session, pb::FilterRuling& ruling);

  std::string path_;
  std::size_t memory_bytes_;
  Ask ask_;
  std::atomic<std::uint32_t> line_ = 0;
  std::string text_;
  std::optional<Interpreter> interpreter_;
};

}  // namespace allot::filter
