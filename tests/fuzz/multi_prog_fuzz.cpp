// The input is a file for srun --multi-prog.

#include "cli/slurm/srun/multi_prog.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace srun = allot::cli::srun;
  const auto lines = srun::parse_program_file(allot::fuzz::as_text(data, size), "roles");
  if (!lines) return 0;
  const std::uint32_t tasks = std::min(srun::tasks_named(*lines).value_or(8), 4096U);
  const auto programs = srun::assign_programs(*lines, tasks, "roles");
  if (!programs) return 0;
  std::vector<int> uses(tasks);
  for (const allot::pb::TaskSpec::Program& program : *programs) {
    ALLOT_ASSERT(!program.arguments(0).empty());
    for (const std::string& word : program.arguments()) ALLOT_ASSERT(word.find('\0') == std::string::npos);
    for (const std::uint32_t rank : program.ranks()) ++uses.at(rank);
  }
  ALLOT_ASSERT(std::ranges::all_of(uses, [](int count) { return count == 1; }));
  return 0;
}
