#include "cli/slurm/listing/command.h"

#include <array>
#include <cstdio>
#include <ctime>
#include <thread>
#include <utility>

#include "base/text.h"
#include "cli/clusters.h"

namespace allot::cli::listing {
namespace {

// Appends `word` after a space, or on a new line if this one is full.
void append_wrapped(std::string& text, std::string_view word) {
  constexpr std::size_t kPageWidth = 100;
  if (text.size() - (text.rfind('\n') + 1) + word.size() >= kPageWidth) text += "\n ";
  text.append(" ").append(word);
}

std::string date_line() {
  const std::time_t now = std::time(nullptr);
  std::tm calendar{};
  localtime_r(&now, &calendar);
  std::array<char, 64> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%a %b %d %T %Y\n", &calendar)};
}

}  // namespace

Result<> set_interval(CommonSettings& settings, std::string_view value) {
  const std::uint32_t seconds = parse_number<std::uint32_t>(value).value_or(0);
  if (seconds == 0) return fail("--iterate={}: the interval is a whole number of seconds, at least 1", value);
  settings.interval = std::chrono::seconds{seconds};
  return {};
}

std::string describe_columns(std::span<const ColumnSpec> columns, std::string_view option) {
  std::string text = fmt::format("\nFields for {}, and their codes for -o:\n ", option);
  for (const ColumnSpec& column : columns) {
    const std::string_view name = split(column.name, '|')[0];
    append_wrapped(text, column.code == 0 ? std::string(name) : fmt::format("{}(%{})", name, column.code));
  }
  return text + "\n";
}

void explain(const CommonSettings& settings, const Format& format, std::string_view sort) {
  if (!settings.verbose) return;
  complain(fmt::format("format = {}\nsort   = {}", format.codes.value_or(format.names.value_or("")), sort));
}

void begin_report(const CommonSettings& settings, std::string_view cluster) {
  if (settings.no_header || settings.json) return;
  if (settings.interval || settings.long_form || settings.verbose) print(date_line());
  if (settings.clusters) print(fmt::format("CLUSTER: {}\n", cluster));
}

int report_on_clusters(const CommonSettings& settings, Client& client, std::string_view failure,
                       const std::function<int(bool is_one_of_several)>& report) {
  const auto chosen = choose_clusters(client, settings.clusters.value_or(""));
  if (!chosen && chosen.error().fault == Fault::invalid_cluster)
    return report_error(running_command(), chosen.error().message);
  if (!chosen) return complain(fmt::format("{}: {}", failure, chosen.error().message));
  bool is_first = true;
  return for_each_cluster(client, *chosen, [&] {
    if (!std::exchange(is_first, false) && !settings.no_header) print("\n");
    return report(chosen->size() > 1);
  });
}

int repeat(const CommonSettings& settings, const std::function<int()>& report) {
  static std::array<char, std::size_t{64} * 1024> buffer;  // As much as a pipe holds.
  std::fflush(stdout);
  std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size());
  while (true) {
    const int status = report();
    if (status != 0 || !settings.interval) return status;
    print("\n");
    if (std::fflush(stdout) != 0) return 1;
    std::this_thread::sleep_for(*settings.interval);
  }
}

int report_failed_call(std::string_view call, const Error& error) {
  return complain(fmt::format("{} error: {}", call, error.message));
}

int complain(std::string_view line) {
  print_to_stderr(fmt::format("{}\n", line));
  return 1;
}

}  // namespace allot::cli::listing
