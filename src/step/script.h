#pragma once

#include <array>
#include <string>

#include "agent.pb.h"
#include "base/result.h"

// What the step's children do. Only they touch the user's paths, and only as the user.
namespace allot::step {

// Where the child leaves word for the step: memory that they share until the child executes the script.
class SetupReport {
 public:
  // It lasts as long as the process.
  static Result<SetupReport*> map();

  void clear() { error_[0] = warning_[0] = '\0'; }
  void set_error(std::string_view text) { store(error_, text); }
  void set_warning(std::string_view text) { store(warning_, text); }
  std::string error() const { return load(error_); }
  std::string warning() const { return load(warning_); }

 private:
  using Text = std::array<char, 2048>;
  static void store(Text& place, std::string_view text);
  static std::string load(const Text& place);

  Text error_;
  Text warning_;
};

struct Script {
  std::string path;
  std::string mark;  // See job_mark().
};

// Becomes the user, sets up the job's surroundings and executes the script. Returns only on failure, with an
// exit status.
int run_script(const pb::Launch& launch, const Script& script, SetupReport& report);

// Becomes the user, and tells the job's error file that the job is being ended. Returns an exit status.
int write_cancel_notice(const pb::Launch& launch, const std::string& cause);

}  // namespace allot::step
