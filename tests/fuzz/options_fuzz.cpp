// The input is a command line, a word to a line.

#include "base/options.h"
#include "base/text.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  static constexpr OptionSpec kSpecs[] = {
      {.name = "quiet", .letter = 'q'},
      {.name = "mem", .value = "SIZE"},
      {.name = "mem-per-cpu", .value = "SIZE"},
      {.name = "chdir|workdir", .letter = 'D', .value = "DIR"},
      {.name = "nice", .letter = 'n', .value = "[N]"},
  };
  const std::vector<std::string_view> lines = split(fuzz::as_text(data, size), '\n');
  const std::vector<std::string> words(lines.begin(), lines.end());
  for (const Operands operands : {Operands::anywhere, Operands::end_options}) {
    const auto parsed = parse_arguments(kSpecs, words, operands);
    if (!parsed) continue;
    for (const OptionUse& use : parsed->options) {
      ALLOT_ASSERT(use.index < std::size(kSpecs));
      ALLOT_ASSERT(use.value.empty() || !kSpecs[use.index].value.empty());
    }
    for (const std::string& operand : parsed->operands) ALLOT_ASSERT(std::ranges::count(words, operand) > 0);
  }
  return 0;
}
