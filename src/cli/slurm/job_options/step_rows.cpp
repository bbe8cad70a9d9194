#include "base/text.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

Result<> set_distribution(JobOptions& options, std::string_view value) {
  ALLOT_TRY(expect_words(value, ":,",
                         {"*", "block", "cyclic", "fcyclic", "arbitrary", "plane=", "pack", "nopack"}));
  if (starts_with_any_case(value, "arbitrary")) return unsupported_value("name the nodes with --nodelist");
  options.variables.erase("SLURM_DIST_PLANESIZE");
  if (!starts_with_any_case(value, "plane=")) return pass_on<"SLURM_DISTRIBUTION">(options, to_lower(value));
  const std::string_view size = value.substr(value.find('=') + 1);
  ALLOT_TRY(positive_count(size));
  options.variables["SLURM_DIST_PLANESIZE"] = size;
  return pass_on<"SLURM_DISTRIBUTION">(options, "plane");
}

// A binding is words, of which the last may have a colon and a list after it.
std::string_view binding_words(std::string_view value) { return value.substr(0, value.find(':')); }

Result<> set_memory_binding(JobOptions& options, std::string_view value) {
  ALLOT_TRY(expect_words(
      binding_words(value), ",",
      {"local", "rank", "none", "no", "map_mem", "mask_mem", "prefer", "p", "quiet", "q", "verbose", "v"}));
  options.variables["SLURM_MEM_BIND_VERBOSE"] = value.starts_with('v') ? "verbose" : "quiet";
  return pass_on<"SLURM_MEM_BIND">(options, value);
}

Result<> set_gpu_binding(JobOptions& options, std::string_view value) {
  ALLOT_TRY(expect_words(
      binding_words(value), ",",
      {"closest", "map_gpu", "map", "mask_gpu", "mask", "none", "per_task", "single", "verbose"}));
  return pass_on<"SLURM_GPU_BIND">(options, value);
}

Result<> set_sampling(JobOptions& options, std::string_view value) {
  if (!parse_number<std::uint32_t>(value)) {
    ALLOT_TRY(expect_words(value, ",", {"task=", "energy=", "network=", "filesystem="}));
  }
  return pass_on<"SLURM_ACCTG_FREQ">(options, value);
}

Result<> set_profile(JobOptions& options, std::string_view value) {
  ALLOT_TRY(expect_words(value, ",", {"all", "none", "energy", "task", "lustre", "network"}));
  return pass_on<"SLURM_PROFILE">(options, value);
}

Result<> set_oom_kill_step(JobOptions& options, std::string_view value) {
  ALLOT_ASSIGN(const bool kill, yes_or_no(value));
  return pass_on<"SLURM_OOMKILLSTEP">(options, kill ? "1" : "0");
}

constexpr Row kStepRows[] = {
    {{"distribution", 'm', "METHOD", "SBATCH_DISTRIBUTION", "for steps: sets SLURM_DISTRIBUTION"},
     set_distribution},
    {{"mem-bind", 0, "TYPE", "SBATCH_MEM_BIND", "for steps: sets SLURM_MEM_BIND"}, set_memory_binding},
    {{"gpu-bind", 0, "TYPE", "SBATCH_GPU_BIND", "for steps: sets SLURM_GPU_BIND"}, set_gpu_binding},
    {{"tres-bind", 0, "TRES:TYPE", "SBATCH_TRES_BIND", "for steps: sets SLURM_TRES_BIND"},
     pass_on<"SLURM_TRES_BIND">},
    {{"cpu-freq", 0, "FREQUENCY", "", "for steps: sets SLURM_CPU_FREQ_REQ"}, pass_on<"SLURM_CPU_FREQ_REQ">},
    {{"gpu-freq", 0, "FREQUENCY", "SBATCH_GPU_FREQ", "for steps: sets SLURM_GPU_FREQ"},
     pass_on<"SLURM_GPU_FREQ">},
    {{"network", 0, "TYPE", "SBATCH_NETWORK", "for steps: sets SLURM_NETWORK"}, pass_on<"SLURM_NETWORK">},
    {{"acctg-freq", 0, "TYPE=SECONDS", "SBATCH_ACCTG_FREQ", "for steps: sets SLURM_ACCTG_FREQ"},
     set_sampling},
    {{"profile", 0, "TYPES", "SBATCH_PROFILE", "for steps: sets SLURM_PROFILE"}, set_profile},
    {{"oom-kill-step", 0, "[0|1]", "", "for steps: sets SLURM_OOMKILLSTEP"}, set_oom_kill_step},
    {{"stepmgr", 0, "", "", "not needed: it only moves work off Slurm's controller"}, not_needed},
};

}  // namespace

std::span<const Row> step_rows() { return kStepRows; }

}  // namespace allot::cli::job_options
