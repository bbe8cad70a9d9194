// simulate_faults: runs seeds in turn, and says which fail. See docs/fault-simulation.md.

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <tuple>

#include "base/options.h"
#include "base/text.h"
#include "simulation/run.h"

namespace allot::simulation {
namespace {

struct Flags {
  std::string first = "1";
  std::string runs = "1";
  std::string most_failures = "10";
  std::string flaw;
  bool trace = false;
  bool counts = false;
  bool help = false;
};

constexpr Option<Flags> kFlags[] = {
    {{"seed", 0, "N", "", "the first seed (1)"}, set_text<&Flags::first>},
    {{"runs", 0, "N", "", "how many seeds to run (1)"}, set_text<&Flags::runs>},
    {{"failures", 0, "N", "", "stop after so many (10)"}, set_text<&Flags::most_failures>},
    {{"flaw", 0, "NAME", "", "leave out a safeguard"}, set_text<&Flags::flaw>},
    {{"trace", 0, "", "", "print all that happens"}, set_flag<&Flags::trace>},
    {{"counts", 0, "", "", "print how often each thing happened"}, set_flag<&Flags::counts>},
    {{"help", 'h', "", "", "show this help"}, set_flag<&Flags::help>},
};

std::string last_words;  // A broken invariant in the core aborts, and must still name its seed.

void say_last_words(int /*signal*/) {
  std::ignore = write(STDOUT_FILENO, last_words.data(), last_words.size());
  _exit(1);
}

Result<Flaw> flaw_named(const std::string& name) {
  if (name.empty()) return Flaw::none;
  const auto* found = std::ranges::find(kFlaws, name, [](const auto& row) { return row.first; });
  if (found == std::end(kFlaws)) return fail("there is no flaw {}; --help lists them", name);
  return found->second;
}

// Returns whether every run passed.
Result<bool> run_all(Arguments arguments) {
  Flags flags;
  const OptionTable<Flags> table(kFlags);
  ALLOT_ASSIGN(const auto operands, table.parse(arguments, flags));
  if (flags.help) {
    fmt::print("Usage: simulate_faults [OPTION...]\n{}Flaws:\n", table.help());
    for (const auto& [name, flaw] : kFlaws) fmt::print("  {}\n", name);
    return true;
  }
  const auto first = parse_number<std::uint64_t>(flags.first);
  const auto runs = parse_number<std::uint64_t>(flags.runs);
  const auto most_failures = parse_number<std::uint64_t>(flags.most_failures);
  if (!operands.empty()) return fail("it takes only options; see --help");
  if (!first || !runs || most_failures.value_or(0) == 0)
    return fail("--seed, --runs and --failures need numbers, and the last one above 0");
  ALLOT_ASSIGN(const Flaw flaw, flaw_named(flags.flaw));

  std::uint64_t done = 0;
  std::uint64_t failures = 0;
  std::uint64_t digest = 0;
  Counts counts;
  for (; done < *runs && failures < *most_failures; ++done) {
    const std::uint64_t seed = *first + done;
    last_words = fmt::format("seed {} fails: crash\n", seed);
    const Outcome outcome = run({seed, flaw, flags.trace ? stdout : nullptr});
    digest += outcome.digest;
    for (const auto& [what, count] : outcome.counts) counts[what] += count;
    if (!outcome.violation) continue;
    ++failures;
    fmt::print("seed {} fails: {}: {}\n", seed, outcome.violation->check, outcome.violation->detail);
  }
  if (flags.counts) {
    for (const auto& [what, count] : counts) fmt::print("{:>12} {}\n", count, what);
  }
  fmt::print("{} runs from seed {}, {} failed, digest {:016x}\n", done, *first, failures, digest);
  return failures == 0;
}

}  // namespace
}  // namespace allot::simulation

int main(int count, char** words) {
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  for (const int signal : {SIGABRT, SIGSEGV}) std::signal(signal, allot::simulation::say_last_words);
  const std::vector<std::string> arguments(words + 1, words + count);
  const auto passed = allot::simulation::run_all(arguments);
  if (!passed) fmt::print(stderr, "simulate_faults: {}\n", passed.error().message);
  return !passed ? 2 : *passed ? 0 : 1;
}
