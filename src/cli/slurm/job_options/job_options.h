#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/options.h"
#include "cli/about.h"
#include "job.pb.h"

// The options that describe a job, in tables by theme. Each command that submits jobs picks its themes.
namespace allot::cli::job_options {

// srun's own.
struct StepOptions {
  pb::StepRequest request;  // Its kind, its distribution and how it shares.
  std::string job;
  std::string components;
  std::optional<std::uint32_t> relative;
  std::string cpu_binding;
  std::string memory_binding;
  std::string gpu_binding;
  std::string cpu_distribution;

  // Those that may be absent then follow slurm.conf.
  std::optional<std::string> mpi;
  std::optional<std::string> prolog;
  std::optional<std::string> epilog;
  std::optional<bool> kills_on_bad_exit;
  std::optional<std::uint32_t> wait_seconds;

  std::string task_prolog;
  std::string task_epilog;
  std::optional<std::string> copy_to;  // --bcast
  std::optional<int> terminal;         // --pty's descriptor.
  std::vector<int> ignored_signals;
  bool has_program_file = false;
  bool labels = false;
  bool unbuffered = false;
  bool keeps_job_size = false;
  bool passes_interrupts = false;
  bool quits_on_interrupt = false;
};

// salloc's own.
struct ShellOptions {
  std::optional<bool> rings_bell;
  std::optional<int> kill_signal;  // 0: whichever suits the session.
};

struct JobOptions {
  pb::JobRequest request;
  std::map<std::string, std::string, std::less<>> variables;  // For the job's environment, and so its steps.
  std::vector<std::string> warnings;

  // What complete() turns into fields of the request, once every option is known.
  std::string hint;

  std::string exports = "ALL";
  bool exports_yield =
      false;  // With ALL, to the caller's values, which a job's script may have changed since.
  std::string export_file;
  std::string clusters;
  std::optional<std::string> wrap;
  bool ignore_pbs = false;
  bool parsable = false;
  bool quiet = false;
  bool test_only = false;
  bool verbose = false;
  bool wait = false;
  Topic topic = Topic::none;

  std::optional<std::chrono::seconds> immediate;
  StepOptions step;
  ShellOptions shell;
};

// A row's `apply` fails with the cause alone. apply_choices() puts Slurm's words and the option before it.
using Row = Option<JobOptions>;
using Table = OptionTable<JobOptions>;

std::span<const Row> identity_rows();    // Who and what for: name, account, mail.
std::span<const Row> scheduling_rows();  // Where and when: partition, limits, dependencies.
std::span<const Row> node_rows();        // Which nodes.
std::span<const Row> task_rows();        // Tasks, CPUs and memory.
std::span<const Row> device_rows();      // GPUs, other generic resources and licences.
std::span<const Row> step_rows();        // Defaults for the job's steps.
std::span<const Row> process_rows();     // Directory, streams, environment and limits.

// Works out the fields that follow from several options, and refuses those that contradict each other.
Result<> complete(JobOptions& options);

}  // namespace allot::cli::job_options
