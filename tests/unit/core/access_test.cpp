#include "core/accounts/access.h"

#include <gtest/gtest.h>

namespace allot::core {
namespace {

// A letter for each operation: `a` for anyone's, `o` for one's own, and `-` for neither.
std::string rights_of(Standing standing) {
  std::string rights;
  for (int each = 0; each <= static_cast<int>(Operation::reconfigure); ++each) {
    const bool own = is_allowed(standing, static_cast<Operation>(each), Ownership::own);
    const bool other = is_allowed(standing, static_cast<Operation>(each), Ownership::other);
    rights += own ? "oa"[other ? 1 : 0] : "-?"[other ? 1 : 0];
  }
  return rights;
}

TEST(Access, IsExactlyThisTable) {
  // view, view private, submit, read script, control job, run step, follow step, overrule job, drain node,
  // manage node, partitions, manage reservations, end reservation, reconfigure
  EXPECT_EQ(rights_of(Standing::visitor), "a-------------");
  EXPECT_EQ(rights_of(Standing::node), "a----o--o-----");
  EXPECT_EQ(rights_of(Standing::user), "aoooooo-----o-");
  EXPECT_EQ(rights_of(Standing::administrator), "aaoaaoaaaaaaaa");
}

TEST(Access, ReachesNoFurtherThanTheCertificate) {
  using Role = model::CertificateRole;
  const auto standing = [](Role role, std::uint32_t uid, bool is_administrator, bool has_job) {
    return standing_of({.uid = Uid{uid}, .via = {"host", role}}, is_administrator, has_job);
  };
  EXPECT_EQ(standing(Role::admin, 0, true, false), Standing::administrator);
  EXPECT_EQ(standing(Role::admin, 5, false, false), Standing::user);
  EXPECT_EQ(standing(Role::submit, 0, true, false), Standing::visitor);
  EXPECT_EQ(standing(Role::submit, 5, true, false), Standing::user);
  EXPECT_EQ(standing(Role::compute, 0, true, true), Standing::node);
  EXPECT_EQ(standing(Role::compute, 5, true, true), Standing::user);
  EXPECT_EQ(standing(Role::compute, 5, true, false), Standing::visitor);
  EXPECT_EQ(standing(Role::controller, 0, true, true), Standing::visitor);
}

}  // namespace
}  // namespace allot::core
