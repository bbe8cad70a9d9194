#include "cli/slurm/sdiag/sdiag.h"

#include <algorithm>

#include "api/slurm/statistics.h"
#include "cli/about.h"
#include "cli/clusters.h"
#include "cli/json/json.h"
#include "cli/slurm/sdiag/report.h"
#include "cli/terminal.h"

namespace allot::cli::sdiag {
namespace {

constexpr About kAbout{"sdiag", "", "Show the controller's counters and latencies."};

enum class Order { count, id, total_time, mean_time };

struct Settings {
  std::string cluster;
  bool json = false;
  bool resets = false;
  Order order = Order::count;
  Topic topic = Topic::none;
};

template <auto kMember, auto kValue>
Result<> choose(Settings& settings, std::string_view /*value*/) {
  settings.*kMember = kValue;
  return {};
}

constexpr Option<Settings> kOptions[] = {
    {{"all", 'a', "", "", "show the counters, which is the default"}, choose<&Settings::resets, false>},
    {{"cluster|clusters", 'M', "NAME", "SLURM_CLUSTERS", "the cluster to ask"}, set_text<&Settings::cluster>},
    kJsonOption<Settings>,
    {{"no-trunc", 0, "", "", "cut no line short, which is always so"}, not_needed},
    {{"reset", 'r', "", "", "start the counters again from zero"}, choose<&Settings::resets, true>},
    {{"sort-by-id", 'i', "", "", "list requests by their number, and users by uid"},
     choose<&Settings::order, Order::id>},
    {{"sort-by-time", 't', "", "", "list them by total time"}, choose<&Settings::order, Order::total_time>},
    {{"sort-by-time2", 'T', "", "", "list them by mean time"}, choose<&Settings::order, Order::mean_time>},
    {{"yaml", 0, "[PARSER]"}},
    {{"help", 'h', "", "", "show this help"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the version"}, ask_about<Topic::version>},
};

// The greatest first, and equals by their id.
template <typename Row>
void sort_rows(google::protobuf::RepeatedPtrField<Row>& rows, Order order, std::uint32_t (Row::*id)() const) {
  const auto size_of = [order](const Row& row) -> std::uint64_t {
    switch (order) {
      case Order::count: return row.count();
      case Order::total_time: return row.service_ns();
      case Order::mean_time: return row.service_ns() / std::max<std::uint64_t>(row.count(), 1);
      case Order::id: break;
    }
    return 0;
  };
  std::sort(rows.pointer_begin(), rows.pointer_end(), [&](const Row* a, const Row* b) {
    return std::pair(size_of(*b), (a->*id)()) < std::pair(size_of(*a), (b->*id)());
  });
}

}  // namespace

int run(Arguments arguments) {
  const OptionTable<Settings> options(kOptions);
  Settings settings;
  const auto operands = options.parse(arguments, settings);
  if (!operands) return kAbout.report_misuse(operands.error().message);
  if (!operands->empty())
    return kAbout.report_misuse(fmt::format("unexpected word '{}'", printable(operands->front())));
  if (settings.topic != Topic::none) return kAbout.tell(settings.topic, options.help());
  if (settings.json && settings.resets) return kAbout.report_misuse("--reset has no JSON form");

  Client client;
  if (const Result<> known = turn_to_cluster(client, settings.cluster); !known)
    return report_error(kAbout.command, known.error().message);
  pb::Request request;
  request.mutable_diagnostics_query()->set_reset(settings.resets);
  const Result<pb::Reply> reply = client.call(request);
  if (!reply) {
    constexpr int kFailedCall = 255;  // As Slurm's.
    print_to_stderr(
        fmt::format("slurm_{}_statistics: {}\n", settings.resets ? "reset" : "get", reply.error().message));
    return kFailedCall;
  }
  if (settings.resets) {
    print("Reset scheduling statistics\n");
    return 0;
  }
  pb::Diagnostics found;
  if (!found.ParseFromString(reply->diagnostics())) return report_error(kAbout.command, "unreadable reply");
  sort_rows(*found.mutable_kinds(), settings.order, &pb::Diagnostics::RequestKind::field);
  sort_rows(*found.mutable_requesters(), settings.order, &pb::Diagnostics::Requester::uid);
  const Time now = from_ms(reply->now_ms());
  if (settings.json) {
    const Result<> printed =
        print_json(command_envelope(reply->cluster()), api::slurm::kStatisticsReply, {found, now});
    return printed ? 0 : report_error(kAbout.command, printed.error().message);
  }
  print(write_report(found, now));
  return 0;
}

}  // namespace allot::cli::sdiag
