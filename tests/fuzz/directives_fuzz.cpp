// The input is a batch script.

#include "cli/slurm/sbatch/components.h"
#include "cli/slurm/sbatch/directives.h"
#include "cli/slurm/sbatch/options.h"
#include "cli/slurm/sbatch/script.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace sbatch = allot::cli::sbatch;
  const std::string_view script = allot::fuzz::as_text(data, size);
  static_cast<void>(sbatch::check_script(script));
  auto directives = sbatch::read_directives(script, "job.sh", sbatch::option_table().specs());
  if (!directives) return 0;

  // These would read whichever file the input names.
  for (sbatch::Choices& choices : directives->components)
    std::erase_if(choices, [](const allot::cli::job_options::Choice& choice) {
      return std::string_view("Fwx").find(sbatch::option_table().specs()[choice.use.index].letter) !=
             std::string_view::npos;
    });
  const auto merged = sbatch::merge_components(directives->components, std::vector<sbatch::Choices>(1));
  if (!merged) return 0;
  for (const sbatch::Choices& choices : *merged) {
    if (auto options = apply_choices(sbatch::option_table(), choices)) static_cast<void>(complete(*options));
  }
  return 0;
}
