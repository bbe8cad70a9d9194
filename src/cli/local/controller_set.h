#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "cli/local/daemon.h"
#include "cli/local/folder.h"

namespace allot::cli::local {

// The controllers of a local cluster, as its folder remembers them. There is always a first.
class ControllerSet {
 public:
  struct Member {
    std::string name;  // Its SlurmctldHost. Empty if it is alone and need not know.
    Daemon daemon;
    std::string port_note;
    std::uint16_t port = 0;  // 0 until one is chosen.

    std::string address() const { return fmt::format("127.0.0.1:{}", port); }
    bool is_listening() const;
  };

  explicit ControllerSet(const Folder& folder);

  const std::vector<Member>& members() const { return members_; }
  const Member& first() const { return members_.front(); }
  std::vector<std::string> names() const;
  std::vector<Daemon> daemons() const;
  std::string addresses() const;  // For --controller.
  bool is_any_alive() const;

  // None may be running.
  Result<> replace(const std::vector<std::string>& names);

  // Gives a free port to each that is not running and has none. Only then are the addresses of any use.
  bool lacks_ports() const;
  Result<> choose_ports();

  // Stops the one of that name last, so that no other takes over from it.
  Result<> stop(std::string_view leader = {}) const;

 private:
  void recall();
  static bool lacks_port(const Member& member);

  const Folder& folder_;
  std::vector<Member> members_;
};

}  // namespace allot::cli::local
