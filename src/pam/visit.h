#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <string>
#include <utility>
#include <vector>

#include <tl/expected.hpp>

#include "pam/door.h"

// The module's side of door.h.
namespace allot::pam {

// Like Fd, which the module cannot link: it is a shared object, and allot_base is not built for one.
class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

template <typename T>
using Tried = tl::expected<T, std::string>;

struct OpenDoor {
  DoorName name;
  Descriptor socket;
};

// Connects to the user's newest running jobs, two at most, without waiting. `step`, unless it is empty, is
// the only one wanted. Only a root's doors are believed.
Tried<std::vector<OpenDoor>> find_doors(const std::string& spool, uid_t uid, const std::string& step);

struct Answer {
  bool job_runs = false;
  std::vector<std::string> variables;
  Descriptor mounts;
};

Tried<Answer> decode_answer(std::string_view packet);

// Waits a few seconds at most.
Tried<Answer> ask(const OpenDoor& door, char request);

}  // namespace allot::pam
