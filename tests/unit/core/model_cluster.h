#pragma once

#include <map>
#include <set>
#include <string>

#include "core/core.h"

namespace allot::core {

// The real core, with a store in memory, nodes that only pretend to run scripts, and a clock that is told
// when to move. After every event it checks that nothing is over-allocated and no attempt has run twice.
class ModelCluster {
 public:
  // What follows a line `# allot.conf` is that file.
  explicit ModelCluster(std::string slurm_conf);

  pb::Reply ask(const pb::Request& request, Uid uid = kRoot);
  pb::JobPage queue();
  std::vector<pb::NodeView> nodes();
  Time now() const { return now_; }

  void pass(Duration time);
  void finish(std::uint32_t job_id, std::uint32_t exit_code);
  std::vector<std::uint32_t> running_scripts() const;
  void disconnect(const std::string& node);
  void connect(const std::string& node);
  void reboot(const std::string& node);
  void set_memory(const std::string& node, std::uint64_t mib);

  // A client that asks again whenever the controller restarts. One that gets a step runs it, and holds it.
  void keep_asking(pb::Request request);
  void lose_client(std::uint32_t job_id, std::optional<std::uint32_t> step, bool has_exited);
  void finish_step(std::uint32_t job_id, std::uint32_t step, const std::string& only_node,
                   const pb::StepResult& result);
  void finish_node_hooks(const std::string& node, bool succeed);  // The prologs and epilogs that run now.
  void finish_controller_hooks(bool succeed);
  void finish_fence(const std::string& node, bool succeed);  // If the program runs for it.
  void set_fault(const std::string& node, const std::string& fault);
  bool report_licenses(std::string_view server, const model::LicenseReport& report);  // Is it stored?
  void set_clock(Duration forward);
  std::size_t claims() const;

  // The controller dies and starts again. Nodes that were connected connect again.
  void restart(const std::string& new_slurm_conf = {});

  // The next commit is stored and the controller dies before acting on it, or dies before storing it.
  enum class Crash { none, before_commit, after_commit };
  void crash_at(Crash crash) { crash_ = crash; }

  // As history would have them, by key and attempt.
  const auto& attempts() const { return attempts_; }

  // Signals, mail, fences, refusals and ended steps since the last call, a line each.
  std::string take_events() { return std::exchange(events_, {}); }

 private:
  using Attempt = std::tuple<std::uint64_t, std::uint32_t, std::uint32_t>;  // With the step.
  struct Script {
    std::uint32_t job_id = 0;
    pb::StepReport report;
    bool is_in_epilog = false;
  };
  struct Machine {
    bool is_connected = true;
    int boots = 0;
    std::uint64_t memory_mib = UINT32_MAX;
    pb::NodeFaults faults;
    std::map<Attempt, Script> claims;
  };

  static Caller caller_for(Uid uid);
  static Attempt attempt_of(const pb::StepRef& ref);

  void start_controller();
  void register_machine(const std::string& name);
  void settle();
  void perform(const Effect& effect);
  void store(const pb::Change& change);
  void start_on(const std::string& node, const std::string& boot_id, const pb::StepRef& ref,
                std::uint32_t job_id);
  void ask_again(WaiterId waiter);
  void take_answer(const Answer& answer);
  void obey(const pb::Control& control);
  void end_script(const std::string& node, Script& script, const pb::StepResult& result);
  void check_allocations();
  static void check_steps(const pb::JobPage& page);

  std::string slurm_conf_;
  Time now_ = from_ms(1'900'000'000'000);
  std::unique_ptr<Core> core_;
  std::map<std::pair<pb::Change::Kind, std::uint64_t>, std::string> store_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, pb::JobRecord> attempts_;
  std::map<std::string, Machine> machines_;
  std::set<std::pair<std::string, Attempt>> ever_run_;  // A script counts for no node in particular.
  std::map<WaiterId, pb::Request> clients_;
  std::vector<Answer> answers_;  // Like effects, they wait for the commit.
  std::uint64_t last_waiter_ = 0;
  std::vector<HookRef> hooks_;
  std::set<std::string> fences_;
  Crash crash_ = Crash::none;
  std::string events_;
};

}  // namespace allot::core
