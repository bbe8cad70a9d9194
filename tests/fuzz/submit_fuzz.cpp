// Each line of the input is one of the texts in a submission that the controller itself parses. The job is
// refused, or is accepted and can then be scheduled and listed.

#include <functional>

#include "base/text.h"
#include "config/load.h"
#include "core/core.h"
#include "fuzz.h"

namespace {

using namespace allot;

constexpr std::string_view kCluster = R"(
GresTypes=gpu,scratch
Licenses=fluent:4
NodeName=n[1-2] CPUs=4 RealMemory=1000 Features=fast,new Gres=gpu:a100:2,scratch:10
NodeName=n[3-4] CPUs=4 RealMemory=1000 Features=slow
PartitionName=main Nodes=ALL Default=YES
PartitionName=short Nodes=n[2-3] MaxTime=5
)";

pb::Request submission(std::string_view text) {
  pb::Request request;
  request.mutable_submit()->set_script("#!/bin/sh\n");
  pb::JobRequest& job = *request.mutable_submit()->mutable_request();
  pb::Resources& needs = *job.mutable_resources();
  job.mutable_invocation()->set_work_dir("/");
  const std::function<std::string*()> fields[] = {
      [&] { return job.mutable_dependency(); },
      [&] { return job.mutable_array(); },
      [&] { return job.mutable_partitions(); },
      [&] { return needs.mutable_constraint(); },
      [&] { return needs.mutable_gres(); },
      [&] { return needs.mutable_licenses(); },
      [&] { return needs.mutable_required_nodes(); },
      [&] { return job.mutable_invocation()->mutable_output_pattern(); },
      [&] { return job.mutable_mail_user(); },
      [&] { return needs.mutable_gpus(); },
  };
  const auto lines = split(text, '\n');
  for (std::size_t line = 0; line < std::min(lines.size(), std::size(fields)); ++line) {
    if (!lines[line].empty()) *fields[line]() = lines[line];
  }
  return request;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const model::Config config = config::load_text(kCluster).value().config;
  const std::string_view text = fuzz::as_text(data, size);
  if (fuzz::may_expand_greatly(text)) return 0;

  const Time now = from_ms(1'900'000'000'000);
  core::Core core({config, {kRoot}});
  core.restored(now);
  core.take_charge(now);
  for (const pb::NodeSpec& node : config.nodes) {
    pb::NodeReport report;
    report.set_name(node.name());
    report.mutable_hardware()->set_cpus(node.cpus());
    report.mutable_hardware()->set_memory_mib(node.memory_mib());
    core.node_registered(report, now);
  }
  const auto ask = [&](const pb::Request& request) {
    const core::Caller user{Uid{1}, Gid{1}, {"login", model::CertificateRole::submit}, "user"};
    pb::Reply reply = core.answer(user, request, {}, now).value();
    core.advance(now);
    return reply;
  };
  ALLOT_ASSERT(ask(submission("")).has_submitted());  // Job 1, for a dependency to name.
  const bool accepted = ask(submission(text)).has_submitted();
  pb::Request listing;
  listing.mutable_job_query();
  ALLOT_ASSERT((ask(listing).job_page().jobs_size() > 1) == accepted);
  return 0;
}
