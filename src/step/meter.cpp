#include "step/meter.h"

#include <algorithm>

namespace allot::step {
namespace {

// For processes that need not have lived at the same time.
void add_in_turn(Usage& total, const Usage& more) {
  total.user_cpu_us += more.user_cpu_us;
  total.system_cpu_us += more.system_cpu_us;
  total.rss_kib = std::max(total.rss_kib, more.rss_kib);
  total.read_bytes += more.read_bytes;
  total.written_bytes += more.written_bytes;
}

}  // namespace

void Meter::add_task(pid_t pid, std::uint32_t rank) {
  by_session_[pid] = accounts_.size();
  accounts_.push_back({.rank = rank, .pid = pid});
}

std::size_t Meter::account_of(pid_t session) const {
  if (accounts_.size() == 1) return 0;
  const auto found = by_session_.find(session);
  return found == by_session_.end() ? accounts_.size() : found->second;
}

void Meter::add(const Reaped& reaped) {
  if (reaped.is_helper) return;
  const std::size_t index = account_of(reaped.session);
  if (index == accounts_.size()) return add_in_turn(unclaimed_, reaped.usage);
  add_in_turn(accounts_[index].used, reaped.usage);
  if (accounts_[index].pid == reaped.pid) accounts_[index].pid = 0;
}

// One sum for each account, and one for the rest. It raises the peaks.
std::vector<Usage> Meter::add_up(std::span<const Process> processes, bool with_traffic) {
  std::vector<Usage> sums(accounts_.size() + 1);
  std::map<pid_t, std::size_t> owners;
  for (const Process& process : processes) {
    const auto parent = owners.find(process.parent);
    const std::size_t index = parent != owners.end() ? parent->second : account_of(process.session);
    owners[process.pid] = index;
    const std::uint64_t together = sums[index].rss_kib + process.usage.rss_kib;
    add_in_turn(sums[index], process.usage);
    if (with_traffic) add_in_turn(sums[index], traffic_of(process.pid));
    sums[index].rss_kib = together;
  }
  for (std::size_t index = 0; index < sums.size(); ++index) {
    Usage& used = index < accounts_.size() ? accounts_[index].used : unclaimed_;
    used.rss_kib = std::max(used.rss_kib, sums[index].rss_kib);
  }
  return sums;
}

void Meter::sample(std::span<const Process> processes) { add_up(processes, false); }

pb::StepResult Meter::report(std::span<const Process> processes) {
  std::vector<Usage> sums = add_up(processes, true);
  Usage total = sums.back();
  add_in_turn(total, unclaimed_);
  pb::StepResult result;
  for (std::size_t index = 0; index < accounts_.size(); ++index) {
    const Account& account = accounts_[index];
    Usage& used = sums[index];
    add_in_turn(used, account.used);
    add_in_turn(total, used);
    pb::TaskUsage& task = *result.add_tasks();
    task.set_rank(account.rank);
    task.set_cpu_us(used.user_cpu_us + used.system_cpu_us);
    task.set_max_rss_kib(used.rss_kib);
    task.set_read_bytes(used.read_bytes);
    task.set_written_bytes(used.written_bytes);
    if (account.pid != 0) task.set_pid(account.pid);
  }
  result.set_user_cpu_us(total.user_cpu_us);
  result.set_system_cpu_us(total.system_cpu_us);
  result.set_max_rss_kib(total.rss_kib);
  result.set_read_bytes(total.read_bytes);
  result.set_written_bytes(total.written_bytes);
  return result;
}

}  // namespace allot::step
