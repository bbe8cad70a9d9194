#include "sim/measures.h"

namespace allot::sim {
namespace {

template <auto kMember>
std::optional<double> figure(const Figures& figures) {
  return figures.*kMember;
}

template <auto kMember>
std::optional<double> wait_figure(const Figures& figures) {
  if (!figures.waits) return std::nullopt;
  return std::chrono::duration<double>((*figures.waits).*kMember).count();
}

constexpr Measure kMeasures[] = {
    {"jobs", "Jobs run", Unit::jobs, Scope::everywhere, figure<&Figures::ran>},
    {"refused", "Refused", Unit::jobs, Scope::comparisons, figure<&Figures::refused>},
    {"never_started", "Never started", Unit::jobs, Scope::comparisons, figure<&Figures::never_started>},
    {"timed_out", "Timed out", Unit::jobs, Scope::comparisons, figure<&Figures::timed_out>},
    {"preempted", "Preempted", Unit::jobs, Scope::comparisons, figure<&Figures::preempted>},
    {"mean_wait", "Mean wait", Unit::mean_seconds, Scope::everywhere, wait_figure<&Waits::mean>},
    {"p99_wait", "p99 wait", Unit::seconds, Scope::everywhere, wait_figure<&Waits::p99>},
    {"max_wait", "Longest wait", Unit::seconds, Scope::everywhere, wait_figure<&Waits::longest>},
    {"mean_bounded_slowdown", "Bounded slowdown", Unit::ratio, Scope::everywhere,
     figure<&Figures::mean_bounded_slowdown>},
    {"utilisation", "CPUs in use", Unit::share, Scope::everywhere, figure<&Figures::cpu_utilisation>},
    {"gpu_utilisation", "GPUs in use", Unit::share, Scope::comparisons, figure<&Figures::gpu_utilisation>},
    {"billing_hours", "Billing hours", Unit::hours, Scope::accounts, figure<&Figures::usage>},
    {"part_of_usage", "Part of usage", Unit::share, Scope::accounts, figure<&Figures::part_of_usage>},
};

}  // namespace

std::span<const Measure> measures() { return kMeasures; }

}  // namespace allot::sim
