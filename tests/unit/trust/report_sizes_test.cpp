#include "model/report_sizes.h"

#include <gtest/gtest.h>

namespace allot::model {
namespace {

const std::string kLong(5000, 'x');

bool fits(const std::function<void(pb::NodeReport&)>& fill) {
  pb::AgentMessage message;
  fill(*message.mutable_registration()->add_nodes());
  return check_sizes(message).has_value();
}

TEST(ReportSizes, BoundAllThatIsKeptOfANode) {
  EXPECT_TRUE(fits([](auto& node) { node.set_boot_id(kLong.substr(0, 255)); }));
  EXPECT_FALSE(fits([](auto& node) { node.set_name(kLong); }));
  EXPECT_FALSE(fits([](auto& node) { node.set_boot_id(kLong); }));
  EXPECT_FALSE(fits([](auto& node) { node.set_peer_host(kLong); }));
  EXPECT_FALSE(fits([](auto& node) { node.mutable_hardware()->set_operating_system(kLong); }));
  EXPECT_FALSE(fits([](auto& node) { *node.mutable_load()->mutable_unknown_fields() = kLong; }));

  pb::AgentMessage beat;
  *beat.mutable_heartbeat()->mutable_load()->mutable_unknown_fields() = kLong;
  EXPECT_FALSE(check_sizes(beat));
}

TEST(ReportSizes, CutAResultButKeepItsStatus) {
  pb::StepResult result;
  result.set_exit_code(3);
  result.set_max_rss_kib(5);
  EXPECT_EQ(fit_to_store(result).SerializeAsString(), result.SerializeAsString());
  result.set_launch_error(kLong);
  *result.mutable_unknown_fields() = kLong;
  EXPECT_EQ(fit_to_store(result).exit_code(), 3);
  EXPECT_EQ(fit_to_store(result).launch_error().size(), kLaunchErrorBytes);
  EXPECT_LT(fit_to_store(result).ByteSizeLong(), kLaunchErrorBytes + 100);
}

}  // namespace
}  // namespace allot::model
