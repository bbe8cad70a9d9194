#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/file.h"
#include "base/result.h"
#include "model/role.h"

namespace allot::cli::local {

std::string default_folder();

// Where a local cluster keeps everything.
class Folder {
 public:
  static constexpr std::string_view kConfigNote = "config-path";
  static constexpr std::string_view kPortNote = "port";
  static constexpr std::string_view kEmulationNote = "emulated";  // The number of connections.
  static constexpr std::string_view kEmulatorReport = "emulator.json";

  static bool holds_cluster(const std::string& path);

  // Makes what is missing, refuses what another user controls, and keeps out any other `up` or `down` for as
  // long as the result lives.
  static Result<Folder> prepare(const std::string& path);

  // For reading alone. The cluster must be the caller's or root's.
  static Result<Folder> inspect(const std::string& path);

  const std::string& path() const { return path_; }  // Absolute, without links.
  std::string run(std::string_view name = {}) const { return fmt::format("{}/run/{}", path_, name); }
  std::string socket() const { return run("allot.sock"); }
  std::string log(std::string_view daemon) const { return fmt::format("{}/log/{}.log", path_, daemon); }
  std::string state() const { return path_ + "/state"; }
  std::string spool(std::string_view daemon = {}) const { return fmt::format("{}/spool/{}", path_, daemon); }
  std::string authority() const { return path_ + "/tls"; }
  std::string certificate(const model::Peer& holder) const {
    return fmt::format("{}/{}/{}", authority(), model::role_name(holder.role), holder.name);
  }

  bool is_emulated() const { return recall(kEmulationNote).has_value(); }

  // Notes are files of one line under run/.
  Result<> remember(std::string_view note, std::string_view text) const;
  std::optional<std::string> recall(std::string_view note) const;
  void forget(std::string_view note) const;

 private:
  std::string path_;
  Fd lock_;
};

// The outermost folder on an absolute path that other users cannot enter, if there is one.
std::optional<std::string> first_closed_folder(const std::string& path);

}  // namespace allot::cli::local
