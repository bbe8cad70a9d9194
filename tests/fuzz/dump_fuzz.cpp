// The input is a file for `sacctmgr load`. What loads must dump as a file that loads, and then dumps the
// same.

#include "cli/slurm/sacctmgr/language/dump_reader.h"
#include "cli/slurm/sacctmgr/language/dump_writer.h"
#include "core/accounts/editing.h"
#include "fuzz.h"

namespace {

namespace core = allot::core;
namespace sacctmgr = allot::cli::sacctmgr;

allot::Result<std::string> load_and_dump(std::string_view text) {
  allot::model::Settings settings;
  settings.cluster_name = "lab";
  settings.tracked_tres = {"gres/gpu:a100"};
  allot::model::Registry registry;
  core::Draft::LastIds ids;
  core::Draft draft(registry, ids);
  core::seed(draft, settings);
  const core::Caller caller;
  const core::Actor actor{caller, core::Standing::administrator};
  core::Editing editing{draft, actor, settings};
  ALLOT_ASSIGN(const auto change, sacctmgr::read_dump(text, {.cluster = "lab"}));
  ALLOT_TRY(core::make_edits(editing, change));
  return sacctmgr::write_dump(registry, "lab");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (const auto dump = load_and_dump(allot::fuzz::as_text(data, size)))
    ALLOT_ASSERT(load_and_dump(*dump).value_or("") == *dump);
  return 0;
}
