#include "step/cgroup_memory.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/sysinfo.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/limits.h"

namespace allot::step::cgroups {
namespace {

constexpr std::uint64_t kNoMemoryLimit = std::uint64_t{1} << 62;  // v1 shows none as a number above this.
constexpr std::uint64_t kKiB = 1024;

// v1 gives its notice before the kernel has picked a victim, and none when it has.
constexpr int kSecondLooks = 20;
constexpr long kSecondLookNs = 50'000'000;

std::uint64_t percent_of(Mebibytes size, double percent) {
  const double bytes = static_cast<double>(size.count) * limits::kMiB * percent / 100;
  return static_cast<std::uint64_t>(std::clamp(bytes, 0.0, static_cast<double>(kNoMemoryLimit) / 2));
}

const char* limit_file(const Cgroup& cgroup) {
  return cgroup.version() == Version::v1 ? "memory.limit_in_bytes" : "memory.max";
}

std::optional<std::uint64_t> limit_of(const Cgroup& cgroup) {
  const auto limit = cgroup.read_number(limit_file(cgroup));
  return limit && *limit < kNoMemoryLimit ? limit : std::nullopt;
}

// v2 has kept it since Linux 5.19.
std::optional<std::uint64_t> peak_of(const Cgroup& cgroup) {
  return cgroup.read_number(cgroup.version() == Version::v1 ? "memory.max_usage_in_bytes" : "memory.peak");
}

bool has_met_own_limit(const Cgroup& cgroup) {
  if (cgroup.version() == Version::v1) {
    return cgroup.read_number("memory.failcnt") > 0U || cgroup.read_number("memory.memsw.failcnt") > 0U ||
           peak_of(cgroup) >= limit_of(cgroup).value_or(kNoMemoryLimit);
  }
  const char* const file = cgroup.has("memory.events.local") ? "memory.events.local" : "memory.events";
  return keyed_count(cgroup.read(file).value_or(""), "oom") > 0;
}

Result<> limit_swap(const Cgroup& cgroup, const MemoryLimits& limits) {
  const bool is_v1 = cgroup.version() == Version::v1;
  const char* const file = is_v1 ? "memory.memsw.limit_in_bytes" : "memory.swap.max";
  if (cgroup.has(file))
    return cgroup.write(file, std::to_string(*limits.with_swap - (is_v1 ? 0 : limits.hard)));
  struct sysinfo machine{};
  if (sysinfo(&machine) == 0 && machine.totalswap == 0) return {};
  return fail("ConstrainSwapSpace needs {}, which this kernel lacks: boot it with swapaccount=1", file);
}

}  // namespace

MemoryLimits memory_limits(const pb::CgroupPolicy& policy, Mebibytes share, Mebibytes node) {
  const auto bounded = [&](double percent, double ceiling_percent) {
    const std::uint64_t ceiling = percent_of(node, ceiling_percent);
    return std::max(share.count == 0 ? ceiling : std::min(percent_of(share, percent), ceiling),
                    percent_of({policy.min_ram_mib()}, 100));
  };
  const double ram_percent = policy.constrain_memory() ? policy.allowed_ram_percent() : 100;
  const double total_percent = ram_percent + policy.allowed_swap_percent();
  MemoryLimits limits;
  limits.hard = bounded(policy.constrain_memory() ? ram_percent : total_percent, policy.max_ram_percent());
  limits.soft = std::min(bounded(100, policy.max_ram_percent()), limits.hard);
  if (policy.constrain_swap()) {
    limits.with_swap = std::max(bounded(total_percent, policy.max_swap_percent()), limits.hard);
    if (policy.has_swappiness()) limits.swappiness = policy.swappiness();
  }
  return limits;
}

Mebibytes node_memory(const pb::NodeSpec& node) {
  struct sysinfo machine{};
  if (node.memory_mib() > 1 || sysinfo(&machine) != 0) return {node.memory_mib()};
  return {std::uint64_t{machine.totalram} * machine.mem_unit / limits::kMiB};
}

bool has_memory_limit(const Cgroup& cgroup) { return limit_of(cgroup).has_value(); }

Result<> limit_memory(const Cgroup& cgroup, const MemoryLimits& limits) {
  const bool is_v1 = cgroup.version() == Version::v1;
  ALLOT_TRY(cgroup.write(limit_file(cgroup), std::to_string(limits.hard)));
  if (limits.with_swap) ALLOT_TRY(limit_swap(cgroup, limits));
  if (limits.soft < limits.hard) {
    // Not memory.high, which slows a job to a crawl where it should be left alone or killed.
    ALLOT_TRY(cgroup.write(is_v1 ? "memory.soft_limit_in_bytes" : "memory.low", std::to_string(limits.soft)));
  }
  if (!is_v1) return {};
  // A cgroup inherits its parent's choice to hang at the limit. Kernels that refuse this have no such choice.
  std::ignore = cgroup.write("memory.oom_control", "0");
  if (limits.swappiness) ALLOT_TRY(cgroup.write("memory.swappiness", std::to_string(*limits.swappiness)));
  return {};
}

Result<MemoryWatch> MemoryWatch::start(const Cgroup& job, const Cgroup& step) {
  MemoryWatch watch(job, step);
  watch.poller_.reset(epoll_create1(EPOLL_CLOEXEC));
  if (!watch.poller_) return fail_errno("epoll_create1");
  if (step.version() == Version::v2) {
    ALLOT_ASSIGN(watch.counters_, step.open_file("memory.events", O_RDONLY));
    watch.count_kills();  // An unread file counts as changed.
    ALLOT_TRY(watch.listen(watch.counters_, EPOLLPRI));
    return watch;
  }
  ALLOT_ASSIGN(watch.counters_, step.open_file("memory.oom_control", O_RDONLY));
  watch.notice_.reset(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
  watch.second_look_.reset(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK));
  if (!watch.notice_ || !watch.second_look_) return fail_errno("cannot watch for a want of memory");
  // Real-time kernels give no notice. A kill is then seen when a process is reaped.
  std::ignore =
      step.write("cgroup.event_control", fmt::format("{} {}", watch.notice_.get(), watch.counters_.get()));
  ALLOT_TRY(watch.listen(watch.notice_, EPOLLIN));
  ALLOT_TRY(watch.listen(watch.second_look_, EPOLLIN));
  return watch;
}

Result<> MemoryWatch::listen(const Fd& source, std::uint32_t events) const {
  epoll_event wanted{.events = events};
  if (epoll_ctl(poller_.get(), EPOLL_CTL_ADD, source.get(), &wanted) != 0) return fail_errno("epoll_ctl");
  return {};
}

std::uint64_t MemoryWatch::count_kills() {
  if (notice_) {
    eventfd_t count = 0;
    const bool was_noticed = eventfd_read(notice_.get(), &count) == 0;
    if (was_noticed) looks_left_ = kSecondLooks;
    if ((eventfd_read(second_look_.get(), &count) == 0 || was_noticed) && looks_left_-- > 0) {
      const itimerspec soon{.it_value = {.tv_nsec = kSecondLookNs}};
      timerfd_settime(second_look_.get(), 0, &soon, nullptr);
    }
  }
  std::array<char, 512> text;
  const ssize_t size = pread(counters_.get(), text.data(), text.size(), 0);
  if (size >= 0) return keyed_count({text.data(), static_cast<std::size_t>(size)}, "oom_kill");
  // Someone has removed the cgroup, whose file would be ready for ever.
  epoll_ctl(poller_.get(), EPOLL_CTL_DEL, counters_.get(), nullptr);
  return 0;
}

std::optional<pb::MemoryOverrun> MemoryWatch::overrun() {
  const std::uint64_t kills = count_kills();
  if (kills == 0) return std::nullopt;
  pb::MemoryOverrun overrun;
  overrun.set_kills(static_cast<std::uint32_t>(kills));
  const Cgroup* const full = has_met_own_limit(*step_) ? step_ : has_met_own_limit(*job_) ? job_ : nullptr;
  const auto limit = full != nullptr ? limit_of(*full) : std::nullopt;
  if (limit) overrun.set_limit_kib(*limit / kKiB);
  const auto peak = peak_of(full != nullptr ? *full : *step_);
  if (peak || limit) overrun.set_peak_kib((peak ? *peak : *limit) / kKiB);
  return overrun;
}

}  // namespace allot::step::cgroups
