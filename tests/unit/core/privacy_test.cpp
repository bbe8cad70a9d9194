#include <gtest/gtest.h>

#include "config/load.h"
#include "core/accounts/visibility.h"
#include "model_cluster.h"

namespace allot::core {
namespace {

constexpr std::string_view kPrivateCluster =
    "PrivateData=jobs,nodes\nNodeName=n[1-2]\nPartitionName=p Nodes=ALL Default=YES\n";

TEST(Privacy, OnlyItsOwnerMayWaitForAJob) {
  ModelCluster cluster{std::string(kPrivateCluster)};
  pb::Request request;
  request.mutable_submit()->set_script("#!/bin/sh\n");
  request.mutable_submit()->mutable_request()->mutable_invocation()->set_work_dir("/");
  const std::uint32_t job = cluster.ask(request, Uid{1001}).submitted().job_id();
  cluster.finish(job, 3);

  request.mutable_job_wait()->set_job_id(job);
  EXPECT_EQ(cluster.ask(request, Uid{1001}).job_ended().exit_status(), 3);
  EXPECT_EQ(cluster.ask(request, kRoot).job_ended().exit_status(), 3);
  EXPECT_EQ(Fault(cluster.ask(request, Uid{1002}).failure().fault()), Fault::invalid_job_id);
}

TEST(Privacy, ReachesNoFurtherThanTheCertificate) {
  Core core({.config = config::load_text(kPrivateCluster).value().config, .administrators = {kRoot}});
  core.restored(Time{});
  const Caller on_node{.uid = kRoot, .via = {"n1", model::CertificateRole::compute}};
  const auto sees = [&](const std::string& nodes) {
    pb::Request request;
    request.mutable_node_query()->set_nodes(nodes);
    return core.answer(on_node, request, {}, Time{})->has_node_page();
  };
  EXPECT_TRUE(sees("n1"));
  EXPECT_FALSE(sees("n[1-2]"));

  const Caller impersonated{.uid = Uid{1001}, .via = on_node.via};
  pb::Request request;
  request.mutable_history_query()->mutable_visibility()->set_uid(1001);
  ASSERT_TRUE(restrict_query(core.settings(), core.actor_for(impersonated), request));
  EXPECT_TRUE(request.history_query().has_visibility());
  EXPECT_FALSE(request.history_query().visibility().has_uid());
}

TEST(Privacy, APreemptedJobDoesNotNameAnothersJob) {
  const Caller victim{.uid = Uid{1001}};
  const auto preemptor_shown = [&](bool is_private, Standing standing) {
    pb::JobPage page;
    pb::Preemption& preemption = *page.add_jobs()->mutable_preemption();
    preemption.set_by_job("7");
    preemption.set_by_uid(1002);
    model::Settings settings;
    settings.private_data.jobs = is_private;
    annotate(settings, {victim, standing}, page);
    return preemption.has_by_job() || preemption.has_by_uid();
  };
  EXPECT_TRUE(preemptor_shown(false, Standing::user));
  EXPECT_FALSE(preemptor_shown(true, Standing::user));
  EXPECT_TRUE(preemptor_shown(true, Standing::administrator));
}

}  // namespace
}  // namespace allot::core
