#pragma once

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <span>

#include "base/options.h"
#include "base/text.h"

// What the benchmarks of the store have in common.
namespace allot::bench {

template <auto kMember, typename Settings>
Result<> set_count(Settings& settings, std::string_view value) {
  settings.*kMember = parse_number<std::uint32_t>(value).value_or(0);
  if (settings.*kMember == 0) return fail("'{}' is not a positive number", value);
  return {};
}

// Calls `work` with a new folder below `parent`, which is removed afterwards.
template <typename Work>
Result<> in_scratch_folder(const std::string& parent, Work work) {
  std::string folder = parent + "/bench-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return fail_errno(folder);
  Result<> outcome = work(folder);
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  return outcome;
}

// Reads the options, calls `run` with them, and gives the exit status.
template <typename Settings>
int run_main(std::span<char*> argv, const OptionTable<Settings>& options, Result<> (*run)(const Settings&)) {
  const Result<> outcome = [&]() -> Result<> {
    const std::vector<std::string> arguments(argv.begin() + 1, argv.end());
    Settings settings;
    const auto operands = options.parse(arguments, settings);
    if (!operands) return fail("{}\n{}", operands.error().message, options.help());
    if (!operands->empty()) return fail("unexpected argument '{}'", operands->front());
    return run(settings);
  }();
  if (!outcome) std::fprintf(stderr, "%s: %s\n", argv.front(), outcome.error().message.c_str());
  return outcome ? 0 : 1;
}

}  // namespace allot::bench
