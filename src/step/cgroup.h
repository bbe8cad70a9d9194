#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/file.h"
#include "base/result.h"

namespace allot::step::cgroups {

enum class Version { v1, v2 };

// One cgroup's folder, held open. A call that fails leaves the cause in errno too.
class Cgroup {
 public:
  static Result<Cgroup> open(std::string path, Version version);

  // Makes the child unless it exists. Everyone may read it, as programs size themselves by their limits.
  Result<Cgroup> make_child(const std::string& name) const;

  const std::string& path() const { return path_; }
  Version version() const { return version_; }
  int fd() const { return folder_.get(); }

  bool has(const char* file) const;
  Result<Fd> open_file(const char* file, int flags) const;
  Result<std::string> read(const char* file) const;  // Trimmed.
  std::optional<std::uint64_t> read_number(const char* file) const;
  Result<> write(const char* file, std::string_view value) const;

  std::vector<pid_t> own_processes() const;
  std::vector<pid_t> processes() const;  // With those of the cgroups below.
  std::vector<Cgroup> children() const;

  // Sends SIGKILL to all that is in it or below it, however fast that forks. It does not wait for the deaths.
  void kill() const;

  // Removes it and those below, as far as they are empty.
  void remove() const;

 private:
  Cgroup(Fd folder, std::string path, Version version)
      : folder_(std::move(folder)), path_(std::move(path)), version_(version) {}

  void set_frozen(bool frozen) const;
  bool is_frozen() const;

  Fd folder_;
  std::string path_;
  Version version_;
};

// The number beside `key` in a text of `key number` lines, or 0.
std::uint64_t keyed_count(std::string_view text, std::string_view key);

}  // namespace allot::step::cgroups
