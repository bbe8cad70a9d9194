#include <gtest/gtest.h>

#include "core/accounts/access.h"

namespace allot::core {
namespace {

// A letter for each standing, from visitor to administrator: how far its right reaches. That is to `o`ne's
// own, to what one `c`oordinates too, or to `a`ll.
std::string reach_of(Operation operation) {
  std::string letters;
  for (int each = 0; each <= static_cast<int>(Standing::administrator); ++each) {
    const auto may = [&](Ownership whose) {
      return is_allowed(static_cast<Standing>(each), operation, whose);
    };
    letters += "-o?c???a"[(may(Ownership::own) ? 1 : 0) + (may(Ownership::coordinated) ? 2 : 0) +
                          (may(Ownership::other) ? 4 : 0)];
  }
  return letters;
}

// It has no default, so a new operation does not compile until it is here.
std::string_view expected_reach(Operation operation) {
  using enum Operation;
  switch (operation) {
    case view: return "aaaaaa";
    case view_private:
    case control_job: return "--ocaa";
    case submit: return "--oooo";
    case run_step: return "-ooooo";
    case read_script:
    case follow_step:
    case manage_tokens:
    case redirect_job: return "--oooa";
    case end_reservation:
    case choose_defaults: return "--ooaa";
    case suspend_job:
    case manage_associations: return "---caa";
    case overrule_job:
    case manage_reservations:
    case manage_users:
    case manage_qos:
    case manage_clusters:
    case manage_licenses:
    case reset_counters:
    case reset_usage: return "----aa";
    case drain_node: return "-o---a";
    case annotate_job:
    case enter_any_partition:
    case manage_node:
    case manage_partitions:
    case reconfigure:
    case revoke_certificates:
    case archive_history:
    case grant_level: return "-----a";
  }
  return "------";
}

TEST(Access, IsExactlyThisTable) {
  for (int each = 0; each <= static_cast<int>(Operation::grant_level) + 8; ++each)
    EXPECT_EQ(reach_of(static_cast<Operation>(each)), expected_reach(static_cast<Operation>(each))) << each;
}

TEST(Access, ReachesNoFurtherThanTheCertificate) {
  using Role = model::CertificateRole;
  using enum Standing;
  for (const Standing rank : {user, coordinator, operator_, administrator}) {
    const auto standing = [&](Role role, std::uint32_t uid, bool has_job) {
      return standing_of({.uid = Uid{uid}, .via = {"host", role}}, rank, has_job);
    };
    EXPECT_EQ(standing(Role::admin, 5, false), rank);
    EXPECT_EQ(standing(Role::submit, 0, false), visitor);
    EXPECT_EQ(standing(Role::submit, 5, false), user);
    EXPECT_EQ(standing(Role::compute, 0, true), node);
    EXPECT_EQ(standing(Role::compute, 5, true), user);
    EXPECT_EQ(standing(Role::compute, 5, false), visitor);
    EXPECT_EQ(standing(Role::controller, 0, true), visitor);
  }
}

}  // namespace
}  // namespace allot::core
