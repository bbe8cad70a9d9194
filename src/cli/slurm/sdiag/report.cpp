#include "cli/slurm/sdiag/report.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/limits.h"
#include "base/text.h"
#include "cli/slurm/view/diagnostics_view.h"
#include "cli/terminal.h"

namespace allot::cli::sdiag {
namespace {

using view::mean;
using view::micros;

std::string_view name_of(const pb::Diagnostics::RequestKind& kind) {
  return view::request_kind_name(kind.field());
}

std::string name_of(const pb::Diagnostics::Requester& user) {
  return user.name().empty() ? std::to_string(user.uid()) : printable(user.name());
}

std::string moment(Time time) {
  const std::time_t seconds = whole_seconds(time).count();
  std::tm calendar{};
  localtime_r(&seconds, &calendar);
  std::array<char, 64> text{};
  std::strftime(text.data(), text.size(), "%a %b %d %T %Y", &calendar);
  return fmt::format("{} ({})", text.data(), seconds);
}

class Report {
 public:
  Report(const pb::Diagnostics& found, Time now) : found_(found), now_(now) {}

  std::string write() && {
    overview();
    main_schedule();
    backfill();
    calls();
    latencies();
    load();
    return std::move(text_);
  }

 private:
  template <typename... Args>
  void line(fmt::format_string<Args...> format, Args&&... args) {
    text_.append(fmt::format(format, std::forward<Args>(args)...)).push_back('\n');
  }

  void overview() {
    const pb::Diagnostics::Jobs& jobs = found_.jobs();
    line("{:*<55}", "");
    line("sdiag output at {}", moment(now_));
    line("Data since      {}", moment(from_ms(found_.since_ms())));
    line("{:*<55}", "");
    line("Server thread count:  {}", found_.threads());
    line("Agent queue size:     {}", found_.unsent_orders());
    line("Agent count:          0");
    line("Agent thread count:   0");
    line("DBD Agent queue size: {}", found_.history_lag_commits());
    line("\nJobs submitted: {}", jobs.submitted());
    line("Jobs started:   {}", jobs.started());
    line("Jobs completed: {}", jobs.completed());
    line("Jobs canceled:  {}", jobs.cancelled());
    line("Jobs failed:    {}", jobs.failed());
    line("\nJob states ts:  {}", moment(now_));
    line("Jobs pending:   {}", jobs.waiting());
    line("Jobs running:   {}", jobs.running());
  }

  // As in Slurm, a mean of nothing is left out, and so is a rate before a minute has passed.
  void main_schedule() {
    const pb::Diagnostics::Scheduler& scheduler = found_.scheduler();
    const pb::Distribution& slices = scheduler.slice_ns();
    const Duration period = now_ - from_ms(found_.since_ms());
    constexpr Duration kMinute = std::chrono::minutes{1};
    line("\nMain schedule statistics (microseconds):");
    line("\tLast cycle:   {}", micros(slices.last()));
    line("\tMax cycle:    {}", micros(slices.most()));
    line("\tTotal cycles: {}", slices.count());
    if (slices.count() > 0) {
      line("\tMean cycle:   {}", micros(mean(slices.total(), slices.count())));
      line("\tMean depth cycle:  {}", mean(scheduler.total_walk_depth(), slices.count()));
    }
    if (period >= kMinute) line("\tCycles per minute: {}", slices.count() * kMinute.count() / period.count());
    line("\tLast queue length: {}", scheduler.queue_length());
  }

  // Backfill is part of each walk of the queue, and takes no time apart from the cycles above.
  void backfill() {
    const pb::Diagnostics::Scheduler& scheduler = found_.scheduler();
    line("\nBackfilling stats");
    line("\tTotal backfilled jobs (since last slurm start): {}", found_.jobs().ever_backfilled());
    line("\tTotal backfilled jobs (since last stats cycle start): {}", found_.jobs().backfilled());
    line("\tTotal cycles: {}", scheduler.walks());
    line("\tLast cycle when: N/A");
    line("\tLast cycle: 0");
    line("\tMax cycle:  0");
    if (scheduler.walks() > 0) line("\tMean cycle: 0");
    line("\tLast depth cycle: {}", scheduler.last_walk_depth());
    if (scheduler.walks() > 0)
      line("\tDepth Mean: {}", mean(scheduler.total_walk_depth(), scheduler.walks()));
    line("\tLast queue length: {}", scheduler.queue_length());
    line("\tLast table size: {}", scheduler.planned());
    line("\nLatency for 1000 calls to gettimeofday(): {} microseconds",
         micros(found_.thousand_clock_reads_ns()));
  }

  void calls() {
    const auto costs = [](const auto& row) {
      return fmt::format("count:{:<6} ave_time:{:<6} total_time:{}", row.count(),
                         micros(mean(row.service_ns(), row.count())), micros(row.service_ns()));
    };
    line("\nRemote Procedure Call statistics by message type");
    for (const auto& kind : found_.kinds())
      line("\t{:<40}({:>5}) {}", name_of(kind), kind.field(), costs(kind));
    line("\nRemote Procedure Call statistics by user");
    for (const auto& user : found_.requesters())
      line("\t{:<16}({:>8}) {}", name_of(user), user.uid(), costs(user));
    line("\nPending RPC statistics");
    if (found_.unsent_orders() == 0) return line("\tNo pending RPCs");
    line("\t{:<40}({:>5}) count:{}", "REQUEST_LAUNCH_OR_SIGNAL", 0, found_.unsent_orders());
  }

  void heading(std::string_view title) {
    line("\n{:<40}{:>11}{:>10}{:>10}{:>10}{:>10}", title, "count", "median", "90%", "99%", "max");
  }

  void row(std::string_view name, const pb::Distribution& of, std::uint64_t (*in_unit)(std::uint64_t)) {
    line("  {:<38} {:>10} {:>9} {:>9} {:>9} {:>9}", name, of.count(), in_unit(of.median()), in_unit(of.p90()),
         in_unit(of.p99()), in_unit(of.most()));
  }

  // Names are in lower case here, so that a search for a line of Slurm's finds only that.
  void latencies() {
    heading("Arrival to reply (microseconds)");
    for (const auto& kind : found_.kinds()) {
      std::string_view name = name_of(kind);
      if (name.starts_with("REQUEST_")) name.remove_prefix(name.find('_') + 1);
      if (kind.latency_ns().count() > 0) row(to_lower(name), kind.latency_ns(), micros);
    }
    heading("Controller (microseconds)");
    row("turn of the loop", found_.loop_delay_ns(), micros);
    row("slice of scheduling", found_.scheduler().slice_ns(), micros);
    row("commit", found_.commit_ns(), micros);
    heading("Storage (bytes)");
    row("commit size", found_.commit_bytes(), [](std::uint64_t bytes) { return bytes; });
  }

  void load() {
    const pb::Diagnostics::Queue& queue = found_.queue();
    line("\nRequest queue");
    line("\tWaiting:      {} (users:{} bytes:{})", queue.requests(), queue.users(), queue.bytes());
    line("\tMost waiting: {}", queue.most_requests());
    line("\tUnanswered:   {}", queue.unanswered());
    line("\tTurned away:  {}", queue.turned_away());
    line("\nWaits in the request queue by user (microseconds)");
    for (const auto& user : found_.requesters()) {
      line("\t{:<16} mean_wait:{:<8} turned_away:{}", name_of(user),
           micros(mean(user.queued_ns(), user.count())), user.turned_away());
    }
    line("\nResources");
    line("\tConnected agents:  {}", found_.agents());
    line("\tUnsent bytes:      {}", found_.unsent_bytes());
    line("\tCommitted bytes:   {}", found_.commit_bytes().total());
    line("\tMemory (MiB):      {}", found_.resident_bytes() / limits::kMiB);
    line("\tPeak memory (MiB): {}", found_.peak_resident_bytes() / limits::kMiB);
  }

  const pb::Diagnostics& found_;
  Time now_;
  std::string text_;
};

}  // namespace

std::string write_report(const pb::Diagnostics& found, Time now) { return Report(found, now).write(); }

}  // namespace allot::cli::sdiag
