#include "cli/slurm/sacct/measures.h"

#include <fmt/core.h>

namespace allot::cli::sacct {
namespace {

const pb::Spread& spread_of(const pb::StepUsage& usage, Measure measure) {
  switch (measure) {
    case Measure::cpu: return usage.cpu_us();
    case Measure::memory: return usage.max_rss_kib();
    case Measure::read: return usage.read_bytes();
    default: return usage.written_bytes();
  }
}

// `disk_unit` is the one that I/O is shown in unless another is asked for.
std::string spread_text(const Line& line, Measure measure, Statistic statistic, Aspect aspect,
                        std::optional<Unit> disk_unit = std::nullopt) {
  const pb::StepUsage& usage = line.step->record().usage();
  const pb::Spread& spread = spread_of(usage, measure);
  const pb::Spread::Extreme& extreme = statistic == Statistic::least ? spread.least() : spread.most();
  if (aspect == Aspect::node) return extreme.node();
  if (aspect == Aspect::task) return std::to_string(extreme.rank());

  const std::uint64_t amount = statistic == Statistic::total  ? spread.total()
                               : statistic == Statistic::mean ? spread.total() / usage.tasks()
                                                              : extreme.value();
  Scaling scaling = line.context.settings.scaling;
  if (measure == Measure::cpu) return format_long_duration(std::chrono::seconds{amount / 1'000'000});
  if (measure == Measure::memory) return scaled(amount * 1024, Unit::one, scaling);
  if (!scaling.forced) scaling.forced = disk_unit;
  return scaled(amount, Unit::one, scaling);
}

// What Slurm has where it gathers nothing: 0, by task 0 on the first node.
std::string ungathered(const Line& line, Aspect aspect) {
  return aspect == Aspect::node ? line.step->first_node() : "0";
}

std::string energy_item(const Line& line, Aspect aspect) {
  return aspect == Aspect::task ? "" : fmt::format("energy={},", ungathered(line, aspect));
}

}  // namespace

std::string measure_text(const Line& line, Measure measure, Statistic statistic, Aspect aspect) {
  return spread_text(line, measure, statistic, aspect, line.context.settings.disk_unit);
}

std::string usage_in_text(const Line& line, Statistic statistic, Aspect aspect) {
  const auto of = [&](Measure measure) { return spread_text(line, measure, statistic, aspect); };
  return fmt::format("cpu={0},{1}fs/disk={2},mem={3},pages={4},vmem={4}", of(Measure::cpu),
                     energy_item(line, aspect), of(Measure::read), of(Measure::memory),
                     ungathered(line, aspect));
}

std::string usage_out_text(const Line& line, Statistic statistic, Aspect aspect) {
  return fmt::format("{}fs/disk={}", energy_item(line, aspect),
                     spread_text(line, Measure::written, statistic, aspect));
}

}  // namespace allot::cli::sacct
