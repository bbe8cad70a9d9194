#include "cli/slurm/view/spelling.h"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "base/text.h"
#include "base/timestamp.h"

namespace allot::cli::view {
namespace {

std::string index_ranges(std::vector<std::uint32_t> indexes) {
  std::ranges::sort(indexes);
  std::vector<std::string> runs;
  for (std::size_t at = 0; at < indexes.size(); ++at) {
    const std::uint32_t first = indexes[at];
    while (at + 1 < indexes.size() && indexes[at + 1] == indexes[at] + 1) ++at;
    runs.push_back(first == indexes[at] ? std::to_string(first) : fmt::format("{}-{}", first, indexes[at]));
  }
  return join(runs);
}

}  // namespace

std::string or_else(std::string text, const char* missing) {
  if (text.empty()) text = missing;
  return text;
}

Cell timestamp(std::optional<Time> time, const char* missing) {
  if (!time) return missing;
  return {whole_seconds(*time).count(),
          [](std::int64_t seconds) { return format_timestamp(Time{std::chrono::seconds{seconds}}); }};
}

Cell short_duration(std::chrono::seconds duration) {
  return {duration.count(),
          [](std::int64_t count) { return format_short_duration(std::chrono::seconds{count}); }};
}

Cell short_limit(std::uint32_t minutes, const char* unlimited) {
  return minutes == kUnlimited ? Cell::ranked(Cell::kLast, unlimited)
                               : short_duration(std::chrono::minutes{minutes});
}

std::string long_limit(std::uint32_t minutes) {
  return minutes == kUnlimited ? "UNLIMITED" : format_long_duration(std::chrono::minutes{minutes});
}

Cell priority_fraction(std::uint32_t priority) {
  return {priority,
          [](std::int64_t value) { return fmt::format("{:.14f}", static_cast<double>(value) / UINT32_MAX); }};
}

std::string size_text(Mebibytes size) {
  std::uint64_t count = size.count;
  for (const char larger : {'G', 'T', 'P'}) {
    if (count < 1024 || count % 512 != 0) break;
    if (count % 1024 != 0) return fmt::format("{}.50{}", count / 1024, larger);
    count /= 1024;
  }
  return format_memory(size);
}

std::string tres_text(const TresTotals& totals, const std::vector<std::string>& tracked) {
  std::vector<std::string> words;
  const auto add = [&](std::string_view name) {
    const auto tres =
        std::ranges::find_if(totals, [&](const auto& total) { return equals_any_case(total.first, name); });
    if (tres == totals.end() || tres->second == 0) return;
    const std::string amount = name == "mem" ? size_text({tres->second}) : std::to_string(tres->second);
    words.push_back(fmt::format("{}={}", tres->first, amount));
  };
  for (const char* name : {"cpu", "mem", "node", "billing"}) add(name);
  for (const std::string& name : tracked) {
    if (name.find('/') != std::string::npos) add(name);
  }
  return join(words);
}

std::string gres_text(const pb::GresShare& gres) {
  std::string text =
      fmt::format("{}{}{}:{}", gres.name(), gres.type().empty() ? "" : ":", gres.type(), gres.count());
  if (gres.indexes().empty()) return text;
  return fmt::format("{}(IDX:{})", text, index_ranges({gres.indexes().begin(), gres.indexes().end()}));
}

std::size_t task_list_bytes() {
  constexpr std::size_t kUsual = 64;
  const char* chosen = std::getenv("SLURM_BITSTR_LEN");
  return chosen == nullptr ? kUsual : parse_number<std::size_t>(chosen).value_or(kUsual);
}

std::string cut_task_list(std::string tasks, std::size_t room) {
  if (room == 0 || tasks.size() < room) return tasks;
  constexpr std::string_view kEllipsis = "...";  // The room includes a C string's NUL.
  tasks.resize(room - std::min(room, kEllipsis.size() + 1));
  return tasks.append(kEllipsis);
}

}  // namespace allot::cli::view
