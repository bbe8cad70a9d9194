#include "controller/hook_runner.h"

#include "base/site_program.h"

namespace allot::controller {
namespace {

constexpr std::size_t kHooksAtOnce = 64;
constexpr std::chrono::seconds kLongestWaitToFence{3};

Result<> run_in_turn(const core::RunHook& hook) {
  for (const std::string& pattern : hook.patterns) {
    ALLOT_ASSIGN(const std::vector<std::string> paths, expand_programs(pattern));
    for (const std::string& path : paths) ALLOT_TRY(run_site_program({path, hook.variables, hook.timeout}));
  }
  return {};
}

}  // namespace

void HookRunner::run(core::RunHook hook, std::function<void(Result<>)> done) {
  if (!worker_) worker_.emplace(loop_, "hooks", kHooksAtOnce);
  worker_->run([hook = std::move(hook)] { return run_in_turn(hook); }, std::move(done));
}

void HookRunner::run(core::RunFence fence, std::function<void(Result<>)> done) {
  if (!fence_worker_) fence_worker_.emplace(loop_, "fence", core::kFencesAtOnce);
  fence_worker_->run(
      [fence = std::move(fence), asked = std::chrono::steady_clock::now()]() -> Result<> {
        if (std::chrono::steady_clock::now() - asked > kLongestWaitToFence)
          return fail("{} could not be started in time", fence.program);
        return run_site_program({.path = fence.program,
                                 .variables = fence.variables,
                                 .timeout = fence.timeout,
                                 .arguments = {fence.node}});
      },
      std::move(done));
}

}  // namespace allot::controller
