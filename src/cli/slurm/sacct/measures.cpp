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

  const std::uint64_t amount = amount_of(usage, measure, statistic);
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

// Devices are measured for a step as a whole, so the least and the most of its tasks are not known.
std::optional<std::uint64_t> step_figure(const Line& line, std::uint64_t total, Statistic statistic) {
  if (statistic == Statistic::mean) return total / line.step->record().usage().tasks();
  return statistic == Statistic::total ? std::optional(total) : std::nullopt;
}

std::string energy_in_item(const Line& line, Statistic statistic, Aspect aspect) {
  const pb::DeviceUsage& devices = line.step->record().usage().devices();
  if (!devices.has_energy_millijoules()) return energy_item(line, aspect);
  const auto figure = step_figure(line, joules(devices.energy_millijoules()), statistic);
  return figure ? fmt::format("energy={},", *figure) : "";
}

// gpuutil is in percent of one GPU, so two that are always busy make 200.
std::string gpu_items(const Line& line, Statistic statistic, Aspect aspect) {
  const pb::DeviceUsage& devices = line.step->record().usage().devices();
  if (aspect != Aspect::amount || devices.gpu_measured_ms() == 0) return "";
  std::string items;
  if (devices.has_gpu_memory_kib() && statistic != Statistic::least) {
    items = fmt::format("gres/gpumem={},",
                        scaled(devices.gpu_memory_kib(), Unit::kilo, line.context.settings.scaling));
  }
  const std::uint64_t hundredfold = 100 * line.step->tres()["gres/gpu"] * devices.gpu_busy_ms();
  const std::uint64_t percent = (hundredfold + devices.gpu_measured_ms() / 2) / devices.gpu_measured_ms();
  if (const auto figure = step_figure(line, percent, statistic))
    items += fmt::format("gres/gpuutil={},", *figure);
  return items;
}

}  // namespace

std::uint64_t amount_of(const pb::StepUsage& usage, Measure measure, Statistic statistic) {
  const pb::Spread& spread = spread_of(usage, measure);
  if (statistic == Statistic::total) return spread.total();
  if (statistic == Statistic::mean) return spread.total() / usage.tasks();
  return (statistic == Statistic::least ? spread.least() : spread.most()).value();
}

std::string measure_text(const Line& line, Measure measure, Statistic statistic, Aspect aspect) {
  return spread_text(line, measure, statistic, aspect, line.context.settings.disk_unit);
}

std::string energy_text(const Line& line, bool shortens) {
  if (!line.is_step() && !line.job_energy) return line.placed() ? "" : "0";
  if (line.is_step() && line.is_metered && !line.step->record().usage().devices().has_energy_measured_ms())
    return "";
  const std::uint64_t whole =
      joules(line.is_step() ? line.step->record().usage().devices().energy_millijoules() : *line.job_energy);
  auto amount = static_cast<double>(whole);
  std::string_view letters = " KMGTP";
  for (; shortens && amount >= 1000 && letters.size() > 1; letters.remove_prefix(1)) amount /= 1000;
  return letters[0] == ' ' ? std::to_string(whole) : fmt::format("{:.2f}{}", amount, letters[0]);
}

std::string usage_in_text(const Line& line, Statistic statistic, Aspect aspect) {
  const auto of = [&](Measure measure) { return spread_text(line, measure, statistic, aspect); };
  return fmt::format("cpu={0},{1}fs/disk={2},{3}mem={4},pages={5},vmem={5}", of(Measure::cpu),
                     energy_in_item(line, statistic, aspect), of(Measure::read),
                     gpu_items(line, statistic, aspect), of(Measure::memory), ungathered(line, aspect));
}

std::string usage_out_text(const Line& line, Statistic statistic, Aspect aspect) {
  return fmt::format("{}fs/disk={}", energy_item(line, aspect),
                     spread_text(line, Measure::written, statistic, aspect));
}

}  // namespace allot::cli::sacct
