#include "controller/hook_runner.h"

#include "base/site_program.h"

namespace allot::controller {
namespace {

constexpr std::size_t kHooksAtOnce = 64;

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

}  // namespace allot::controller
