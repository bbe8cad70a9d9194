#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "agent.pb.h"
#include "base/file.h"
#include "base/limits.h"

namespace allot::step {

// A folder to run jobs in, which any user may write.
class Scratch {
 public:
  Scratch() {
    ALLOT_ASSERT(mkdtemp(path_.data()) != nullptr);
    chmod(path_.c_str(), ACCESSPERMS);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string path(const std::string& name) const { return path_ + "/" + name; }
  bool has(const std::string& name) const { return access(path(name).c_str(), F_OK) == 0; }
  std::string text(const std::string& name) const { return read_file(path(name), limits::kMiB).value_or(""); }

  // A shell script that runs here as the caller, and writes to `out`.
  pb::Launch launch(std::uint32_t job, const std::string& commands) const {
    pb::Launch launch;
    launch.mutable_ref()->set_job_key(job);
    launch.set_job_id(job);
    launch.set_node("n1");
    launch.mutable_user()->set_uid(geteuid());
    launch.mutable_user()->set_gid(getegid());
    launch.set_script("#!/bin/sh\n" + commands + "\n");
    launch.set_environment(std::string("PATH=/usr/bin:/bin") + '\0');
    launch.set_work_dir(path_);
    launch.set_input_path("/dev/null");
    launch.set_output_path(path("out"));
    launch.set_error_path(path("out"));
    launch.set_umask(022);
    launch.set_kill_wait_seconds(600);
    return launch;
  }

 private:
  std::string path_ = "/tmp/allot-test.XXXXXX";
};

}  // namespace allot::step
