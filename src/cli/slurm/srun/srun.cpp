// srun: runs a step, in the job that it is given or in one that it makes.

#include "cli/slurm/srun/srun.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/text.h"
#include "base/timestamp.h"
#include "cli/clusters.h"
#include "cli/slurm/job_options/components.h"
#include "cli/slurm/job_options/dialect.h"
#include "cli/slurm/session/broadcast.h"
#include "cli/slurm/session/child.h"
#include "cli/slurm/srun/options.h"
#include "cli/slurm/srun/streams.h"
#include "cli/slurm/srun/task_spec.h"
#include "cli/terminal.h"
#include "model/job_facts.h"

namespace allot::cli::srun {
namespace {

using session::Lease;
using session::Outcome;
using session::Requester;

constexpr About kSrun{
    "srun", "COMMAND [ARGUMENT...] [: OPTION... COMMAND...]",
    "Run tasks in parallel, as a step of the job in SLURM_JOB_ID or of a new job.\n"
    "The command line overrides SLURM_* variables, and what neither says follows from the job."};

int report_failure(std::string_view message, Fault fault = Fault::other) {
  report_error(kSrun.command, message);
  return session::failure_status(fault);
}

Outcome failed_outcome(std::string_view message, Fault fault = Fault::other) {
  return {static_cast<std::uint32_t>(report_failure(message, fault))};
}

Result<pb::Submitted> estimate_start(const Order& order) {
  pb::Request request;
  if (!order.job_id) {
    ALLOT_ASSIGN(*request.mutable_submit(), job_request(order));
    request.mutable_submit()->set_test_only(true);
    Client client;
    ALLOT_ASSIGN(const auto narrowed, keep_to_own_cluster(client, request.submit()));
    if (narrowed && !order.options().quiet) report_warning(kSrun.command, *narrowed);
    ALLOT_ASSIGN(const pb::Reply reply, client.call(request));
    return reply.submitted();
  }
  request.mutable_job_query()->mutable_filter()->add_jobs()->set_id(*order.job_id);
  request.mutable_job_query()->set_with_expected_start(true);
  ALLOT_ASSIGN(const pb::Reply reply, Client().call(request));
  if (reply.job_page().jobs().empty() || reply.job_page().submissions().empty())
    return fail(Fault::invalid_job_id);
  const pb::JobRecord& job = reply.job_page().jobs(0);
  if (job.state() != pb::PENDING) return fail(Fault::job_not_pending);
  if (!job.has_expected_start_ms())
    return fail("job {} has no planned start; `allot why {}` says why", job.id(), job.id());
  pb::Submitted estimate;
  estimate.set_job_id(job.id());
  estimate.set_start_ms(job.expected_start_ms());
  estimate.set_cpus(reply.job_page().submissions(0).sizing().cpus());
  estimate.set_nodes(job.planned_nodes().empty() ? "(null)" : job.planned_nodes());
  estimate.set_partition(model::partition_of(job, reply.job_page().submissions(0)));
  return estimate;
}

int test_only(const Order& order) {
  const auto job = estimate_start(order);
  if (!job) {
    print_to_stderr(fmt::format("allocation failure: {}\n", job.error().message));
    return 1;
  }
  print_to_stderr(fmt::format("srun: Job {} to start at {} using {} processors on nodes {} in partition {}\n",
                              job->job_id(), format_timestamp(from_ms(job->start_ms())), job->cpus(),
                              job->nodes(), job->partition()));
  return 0;
}

Result<std::string> local_program(const Part& part) {
  const auto path = session::find_program(part.command[0], part.options.request.invocation().work_dir());
  if (path) return *path;
  return fail("Can not execute {}: it is not a program that you may run here", part.command[0]);
}

// --bcast. From then on the part runs the copy.
Result<> copy_program(Requester& requester, Part& part, const session::Ticket& ticket,
                      const pb::ClientPolicy& policy, Lease& lease) {
  const std::string& here = part.options.request.invocation().work_dir();
  std::string path = *part.options.step.copy_to;
  if (path.empty()) path = (policy.bcast_destination().empty() ? here : policy.bcast_destination()) + '/';
  if (path.ends_with('/')) path += fmt::format("slurm_bcast_{}_{}", ticket.label(), part.component);
  if (!path.starts_with('/')) path.insert(0, here + '/');

  session::Broadcast wanted{.job_id = ticket.job_id, .destination = double_percents(path), .replaces = true};
  wanted.targets = session::targets_of(ticket.grant);
  if (wanted.targets.size() > 1)
    std::erase_if(wanted.targets, [&](const auto& target) { return target.component != part.component; });
  ALLOT_ASSIGN(wanted.source, local_program(part));
  part.command[0] = path;
  return session::broadcast(requester, wanted, &lease);
}

// `kind` is prolog or epilog.
Result<> run_hook(Requester& requester, std::string_view kind, const std::string& program, const Order& order,
                  const pb::Grant& grant, Lease& lease) {
  if (program.empty() || equals_any_case(program, "none")) return {};
  for (const std::string& entry : grant.parts(0).variables()) session::set_variable(entry);
  session::set_variable(fmt::format("SLURM_SCRIPT_CONTEXT={}_srun", kind));
  std::vector<std::string> words = order.parts[0].command;
  words.insert(words.begin(), program);
  ALLOT_ASSIGN(const pid_t child, session::start_child(kSrun.command, words));
  while (!requester.signals.is_dismissed()) {
    if (const auto outcome = session::reap_child(child)) {
      if (outcome->status() == 0) return {};
      return fail("the {} {} failed with status {}", kind, program, outcome->status());
    }
    Poller poller;
    requester.signals.prepare(poller);
    lease.prepare(poller);
    poller.wait();
    lease.advance();
  }
  kill(child, SIGTERM);
  return fail("the {} {} was interrupted", kind, program);
}

session::SessionPlan plan_manners(const Order& order, const pb::ClientPolicy& policy) {
  const job_options::StepOptions& step = order.options().step;
  const char* reduces = std::getenv("SLURM_SRUN_REDUCE_TASK_EXIT_MSG");
  session::SessionPlan plan{.command = kSrun.command, .quiet = order.options().quiet};
  if (step.passes_interrupts) plan.interrupt = session::Interrupt::is_passed;
  if (step.quits_on_interrupt) plan.interrupt = session::Interrupt::ends_step;
  plan.reports_each_cause_once = reduces != nullptr && parse_number<long>(reduces).value_or(0) != 0;
  plan.kills_on_bad_exit = step.kills_on_bad_exit.value_or(policy.kill_on_bad_exit());
  plan.survives_losses = order.options().request.survive_node_failure();
  plan.wait_after_exit = std::chrono::seconds{step.wait_seconds.value_or(policy.wait_seconds())};
  return plan;
}

Result<Outcome> launch(Requester& requester, Order& order, const pb::StepTicket& sent, Lease& lease) {
  ALLOT_ASSIGN(const session::Ticket ticket, session::Ticket::read(sent));
  if (std::cmp_not_equal(ticket.grant.parts_size(), order.parts.size())) return fail(Fault::invalid_grant);
  const pb::ClientPolicy& policy = sent.policy();
  session::SessionPlan plan = plan_manners(order, policy);
  plan.lease = &lease;
  for (Part& part : order.parts) {
    if (part.options.step.copy_to) ALLOT_TRY(copy_program(requester, part, ticket, policy, lease));
    ALLOT_ASSIGN(plan.specs.emplace_back(), task_spec(part, ticket, policy));
    if (plan.specs.back().mpi() != plan.specs.front().mpi())
      return fail("the components of a step must agree on --mpi");
  }
  plan.exchanges_mpi = plan.specs.front().has_mpi();
  Streams streams(ticket, policy);
  ALLOT_TRY(streams.connect(order, plan));

  const job_options::StepOptions& step = order.options().step;
  ALLOT_TRY(
      run_hook(requester, "prolog", step.prolog.value_or(policy.srun_prolog()), order, ticket.grant, lease));
  if (requester.signals.is_dismissed()) return fail("Interrupted before StepId={} began", ticket.label());
  if (order.options().verbose) {
    requester.inform(fmt::format("launching StepId={}: {} tasks on {} nodes", ticket.label(),
                                 ticket.grant.tasks(), ticket.grant.slots_size()));
  }
  const Outcome outcome = session::Session(ticket, std::move(plan), requester.signals).run();
  const auto epilog =
      run_hook(requester, "epilog", step.epilog.value_or(policy.srun_epilog()), order, ticket.grant, lease);
  if (!epilog) report_warning(kSrun.command, epilog.error().message);
  return outcome;
}

Outcome explain_refusal(const Order& order, std::uint32_t job_id, const Error& error) {
  const bool is_job_gone = error.fault == Fault::job_already_done ||
                           (error.fault == Fault::invalid_job_id && order.parts.back().component == 0);
  if (!is_job_gone)
    return failed_outcome(fmt::format("Unable to create step for job {}: {}", job_id, error.message),
                          error.fault);
  return failed_outcome(
      fmt::format("Unable to confirm allocation for job {0}: {1}\n"
                  "srun: Check SLURM_JOB_ID environment variable. Expired or invalid job {0}",
                  job_id, error.message));
}

// The caller keeps the lease, so that a job of our own is released before that lapses.
Outcome run_step(Requester& requester, Order& order, std::uint32_t job_id, std::optional<Lease>& lease) {
  const auto sent = session::obtain_step(requester, step_request(order, job_id));
  if (!sent) return explain_refusal(order, job_id, sent.error());
  lease.emplace(Lease::Terms{.job_id = sent->job_id(), .holds_job = !order.job_id, .step = sent->step()},
                requester.take_client());
  const auto outcome = launch(requester, order, *sent, *lease);
  return outcome ? *outcome : failed_outcome(outcome.error().message);
}

// Siblings' job ids overlap. SLURM_CLUSTERS does not count, since a job may have inherited it.
Result<> check_job_is_here(const Order& order) {
  const auto part =
      std::ranges::find_if(order.parts, [](const Part& each) { return each.typed.contains("clusters"); });
  if (part == order.parts.end()) return {};
  pb::Submit named;
  named.add_clusters(part->options.clusters);
  Client client;
  ALLOT_TRY(keep_to_own_cluster(client, named));
  return {};
}

int carry_out(Order& order) {
  auto signals = session::SignalInbox::open(order.options().step.ignored_signals);
  if (!signals) return report_failure(signals.error().message);
  Requester requester{kSrun.command, *signals, Client(), order.options().quiet, order.options().immediate};
  std::optional<Lease> lease;
  if (order.job_id) {
    if (const Result<> here = check_job_is_here(order); !here) return report_failure(here.error().message);
    return run_step(requester, order, *order.job_id, lease).status();
  }

  auto submit = job_request(order);
  if (!submit) return report_failure(submit.error().message);
  const auto job = session::obtain_job(requester, std::move(*submit), session::Narration::srun);
  if (!job) return report_failure("Unable to allocate resources: " + job.error().message, job.error().fault);
  const Outcome outcome = run_step(requester, order, job->job_id, lease);
  session::release_job(requester, job->job_id, outcome);
  return outcome.status();
}

Result<> check_commands(const Order& order) {
  for (const Part& part : order.parts) {
    if (part.command.empty()) return fail("No command given to execute.");
    const bool tests = std::getenv("SLURM_TEST_EXEC") != nullptr && part.programs.empty();
    if (tests || part.options.step.copy_to) ALLOT_TRY(local_program(part));
  }
  return {};
}

}  // namespace

int run(Arguments arguments) {
  session::fill_standard_streams();
  const auto components = parse_components(option_table().specs(), arguments, job_options::Commands::each);
  if (!components) {
    kSrun.report_misuse(components.error().message);
    return job_options::kUnreadableOption;
  }
  auto order = read_order(*components);
  if (!order) return job_options::report_bad_option(kSrun.command, order.error());
  if (const auto status = answer_question(kSrun, option_table(), order->options())) return *status;
  if (const auto settled = settle(*order, arguments); !settled)
    return report_failure(settled.error().message);
  for (const Part& part : order->parts) {
    if (part.options.verbose) list_choices(kSrun.command, option_table(), part.choices);
    if (part.options.quiet) continue;
    for (const std::string& warning : part.options.warnings) report_warning(kSrun.command, warning);
  }
  if (order->options().test_only) return test_only(*order);
  if (const auto checked = check_commands(*order); !checked) return report_failure(checked.error().message);
  return carry_out(*order);
}

}  // namespace allot::cli::srun
