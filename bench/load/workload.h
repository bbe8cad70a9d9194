#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "agent.pb.h"
#include "base/result.h"

namespace allot::bench {

struct Mix {
  std::uint32_t first_uid = 200'000;
  std::uint32_t users = 1000;
  std::uint32_t tasks = 1;  // Above 1, each submission is an array.
  std::uint32_t sleep_seconds = 0;
  bool small = false;  // Every shape is a few CPUs of one node.
  bool hold = false;
};

// What sbatch would send for a numbered series of jobs. Each one's user and shape are drawn apart, and are
// the same in every run.
class Workload {
 public:
  static Result<Workload> make(const Mix& mix);

  // The same bytes for the same number, the request's key included.
  void describe(std::uint32_t number, pb::Relay& relay);

 private:
  struct User {
    std::uint32_t uid;
    std::uint32_t gid;
    std::string folder;
    std::string command;
    std::string script;
    std::string environment;
  };
  struct Shape {
    pb::Resources resources;
    std::string options;  // As on a command line.
  };

  static Result<User> user_of(std::uint32_t uid, const Mix& mix);
  static std::vector<Shape> small_shapes();
  static std::vector<Shape> mixed_shapes();

  std::vector<User> users_;
  std::vector<Shape> shapes_;
  std::string common_options_;
  std::uint64_t key_seed_ = 0;
  pb::Request request_;  // Filled in again for each job, so that nothing is allocated.
};

}  // namespace allot::bench
