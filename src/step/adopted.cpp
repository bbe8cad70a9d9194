#include "step/adopted.h"

#include <algorithm>
#include <csignal>
#include <set>

namespace allot::step {
namespace {

constexpr std::uint64_t Usage::* kUsageParts[] = {&Usage::user_cpu_us, &Usage::system_cpu_us, &Usage::rss_kib,
                                                  &Usage::read_bytes, &Usage::written_bytes};

void add_alongside(Usage& total, const Usage& more) {
  for (const auto part : kUsageParts) total.*part += more.*part;
}

bool is_among(const std::map<pid_t, Process>& table, const Process& process) {
  const auto entry = table.find(process.pid);
  return entry != table.end() && entry->second.identity() == process.identity();
}

}  // namespace

Result<> Adopted::adopt(const Process& login) {
  if (enclosure_ != nullptr) ALLOT_TRY(enclosure_->admit(login.pid));
  members_[login.pid] = login;
  has_had_logins_ = true;
  return {};
}

// Reading an environment can hang, so it is done as seldom as may be.
bool Adopted::is_marked(const Process& process) {
  if (enclosure_ != nullptr || process.is_stuck || unmarked_.contains(process.identity())) return false;
  if (has_variable(process, mark_)) return true;
  unmarked_.insert(process.identity());
  return false;
}

void Adopted::add_offspring(Table& found) {
  std::erase_if(unmarked_, [](const Process::Identity& known) { return !find_process(known.first); });
  std::vector<Process> everyone = all_processes();
  std::set<pid_t> users_own;
  for (const Process& process : everyone) {
    if (has_real_uid(process, user_)) users_own.insert(process.pid);
    if (found.contains(process.pid)) continue;
    if (is_among(members_, process) || (users_own.contains(process.pid) && is_marked(process))) {
      found.emplace(process.pid, process);
    }
  }
  std::set<pid_t> sessions;
  const auto take_in = [&](const Process& process) {
    const bool is_users = users_own.contains(process.pid);
    if (!found.contains(process.pid) && !found.contains(process.parent) &&
        !(is_users && sessions.contains(process.session))) {
      return false;
    }
    found.emplace(process.pid, process);
    if (is_users && process.session != 0) sessions.insert(process.session);
    return true;
  };
  while (std::erase_if(everyone, take_in) > 0) continue;
}

// The kernel adds what a process used to its parent's account, so it is lost only with all of its forebears.
void Adopted::retire_those_missing_from(const Table& found) {
  for (const auto& [pid, process] : members_) {
    auto forebear = members_.find(pid);
    for (std::size_t left = members_.size(); forebear != members_.end() && left > 0; --left) {
      if (is_among(found, forebear->second)) break;
      forebear = members_.find(forebear->second.parent);
    }
    if (forebear == members_.end()) add_alongside(retired_, process.usage);
  }
  retired_.rss_kib = 0;
}

bool Adopted::look() {
  Table found;
  for (const pid_t pid : enclosure_ != nullptr ? enclosure_->members() : std::vector<pid_t>{}) {
    if (const auto process = find_process(pid)) found.emplace(pid, *process);
  }
  if (has_had_logins_) add_offspring(found);
  retire_those_missing_from(found);

  bool any_is_new = false;
  Usage now = retired_;
  for (auto& [pid, process] : found) {
    any_is_new |= !is_among(members_, process);
    add_alongside(process.usage, traffic_of(pid));
    add_alongside(now, process.usage);
  }
  for (const auto part : kUsageParts) total_.*part = std::max(total_.*part, now.*part);
  members_ = std::move(found);
  return any_is_new;
}

void Adopted::signal(int number) {
  look();
  for (const auto& [pid, process] : members_) send_signal(process, number);
}

void Adopted::freeze() {
  constexpr int kMostRounds = 16;
  look();
  for (int round = 0; round < kMostRounds && !members_.empty(); ++round) {
    for (const auto& [pid, process] : members_) send_signal(process, SIGSTOP);
    if (!look()) return;  // No process turns out to have forked in time.
  }
}

std::optional<Process> Adopted::kill() {
  freeze();  // A child that was born as its parent died would have lost that tie.
  std::optional<Process> survivor;
  for (const auto& [pid, process] : members_) {
    send_signal(process, SIGKILL);
    if (!process.dead) survivor = process;
  }
  if (enclosure_ != nullptr && !members_.empty()) enclosure_->kill_members();
  return survivor;
}

pb::StepResult Adopted::usage() const {
  pb::StepResult result;
  result.set_user_cpu_us(total_.user_cpu_us);
  result.set_system_cpu_us(total_.system_cpu_us);
  result.set_max_rss_kib(total_.rss_kib);
  result.set_read_bytes(total_.read_bytes);
  result.set_written_bytes(total_.written_bytes);
  pb::TaskUsage& task = *result.add_tasks();  // All of them count as one.
  task.set_rank(0);
  task.set_cpu_us(total_.user_cpu_us + total_.system_cpu_us);
  task.set_max_rss_kib(total_.rss_kib);
  task.set_read_bytes(total_.read_bytes);
  task.set_written_bytes(total_.written_bytes);
  return result;
}

}  // namespace allot::step
