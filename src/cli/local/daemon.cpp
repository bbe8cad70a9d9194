#include "cli/local/daemon.h"

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/limits.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/local/programs.h"
#include "step/spool.h"

namespace allot::cli::local {
namespace {

constexpr const char* kStampSuffix = ".started";
constexpr const char* kPidSuffix = ".pid";
constexpr std::chrono::seconds kStopPatience{5};

std::string stamp_of(const step::Process& process) {
  static const std::string boot = step::kernel_boot_id().value_or("");
  return fmt::format("{} {} {}", process.pid, process.started, trim(boot));
}

}  // namespace

std::vector<Daemon> Daemon::all(const Folder& folder) {
  std::vector<Daemon> found;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder.run(), ignored)) {
    if (entry.path().extension() == kStampSuffix) found.emplace_back(folder, entry.path().stem());
  }
  return found;
}

std::optional<step::Process> Daemon::process() const {
  const std::string stamp = folder_->recall(name_ + kStampSuffix).value_or("");
  const auto pid = parse_number<pid_t>(split(stamp, ' ').front());
  const auto found = pid ? step::find_process(*pid) : std::nullopt;
  return found && !found->dead && stamp_of(*found) == stamp ? found : std::nullopt;
}

std::string Daemon::status(std::string_view key) const {
  const auto alive = process();
  if (!alive) return {};
  const std::string text = read_file(fmt::format("/proc/{}/status", alive->pid), limits::kMiB).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with(key)) return std::string(trim(line.substr(key.size())));
  }
  return {};
}

bool Daemon::is_paused() const { return status("State:").starts_with('T'); }

bool Daemon::catches(int signal_number) const {
  const std::string mask = status("SigCgt:");
  std::uint64_t caught = 0;
  std::from_chars(mask.data(), mask.data() + mask.size(), caught, 16);
  return (caught >> (signal_number - 1) & 1) != 0;
}

void Daemon::signal(int number) const {
  if (const auto alive = process()) step::send_signal(*alive, number);
}

Result<> Daemon::start(std::string_view program, Arguments arguments) const {
  ALLOT_ASSIGN(const pid_t pid, start_detached(program, arguments, log()));
  // Until this process exits, its child keeps that pid, if only as a zombie.
  const auto child = step::find_process(pid);
  auto noted =
      child ? folder_->remember(name_ + kStampSuffix, stamp_of(*child)) : fail("cannot read /proc/{}", pid);
  if (noted) noted = folder_->remember(name_ + kPidSuffix, std::to_string(pid));
  if (noted && !alias_.empty()) noted = folder_->remember(alias_ + kPidSuffix, std::to_string(pid));
  if (!noted) kill(pid, SIGKILL);  // Nothing could find it later.
  return noted;
}

Result<> Daemon::stop(std::span<const Daemon> daemons) {
  const auto is_alive = [](const Daemon& daemon) { return daemon.process().has_value(); };
  for (const int number : {SIGTERM, SIGKILL}) {
    for (const Daemon& daemon : daemons) {
      daemon.signal(number);
      daemon.signal(SIGCONT);
    }
    ALLOT_TRY(poll_until(kStopPatience, [&] { return std::ranges::none_of(daemons, is_alive); }));
  }
  for (const Daemon& daemon : daemons) {
    if (is_alive(daemon)) return fail("{} has outlived SIGKILL", daemon.name_);
    daemon.folder_->forget(daemon.name_ + kPidSuffix);
    if (!daemon.alias_.empty()) daemon.folder_->forget(daemon.alias_ + kPidSuffix);
    daemon.folder_->forget(daemon.name_ + kStampSuffix);
  }
  return {};
}

Result<bool> poll_until(std::chrono::seconds patience, const std::function<Result<bool>()>& done) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point began = Clock::now();
  while (true) {
    const Result<bool> answer = done();
    const Clock::duration waited = Clock::now() - began;
    if (!answer || *answer || waited >= patience) return answer;
    std::this_thread::sleep_for(std::clamp<Clock::duration>(waited / 10, Duration{1}, Duration{100}));
  }
}

}  // namespace allot::cli::local
