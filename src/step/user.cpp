#include "step/user.h"

#include <grp.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <span>

namespace allot::step {
namespace {

struct LimitName {
  std::string_view name;
  int resource;
};

constexpr LimitName kLimitNames[] = {
    {"AS", RLIMIT_AS},       {"CORE", RLIMIT_CORE},       {"CPU", RLIMIT_CPU},       {"DATA", RLIMIT_DATA},
    {"FSIZE", RLIMIT_FSIZE}, {"MEMLOCK", RLIMIT_MEMLOCK}, {"NOFILE", RLIMIT_NOFILE}, {"NPROC", RLIMIT_NPROC},
    {"RSS", RLIMIT_RSS},     {"STACK", RLIMIT_STACK},
};

}  // namespace

Result<> become_user(const pb::User& user) {
  if (!user.has_uid() || !user.has_gid()) return fail("the launch names no user");
  const uid_t uid = user.uid();
  const gid_t gid = user.gid();
  if (geteuid() == 0) {
    const std::span<const gid_t> groups(user.groups().data(), static_cast<std::size_t>(user.groups_size()));
    if (setgroups(groups.size(), groups.data()) != 0) return fail_errno("cannot take on the user's groups");
    if (setresgid(gid, gid, gid) != 0) return fail_errno(fmt::format("cannot change to gid {}", gid));
    if (setresuid(uid, uid, uid) != 0) return fail_errno(fmt::format("cannot change to uid {}", uid));
  }
  // This also catches an id of -1, which the calls above take to mean "leave as it is".
  if (geteuid() != uid || getegid() != gid) {
    return fail("the node's agent runs as uid {} and gid {}, and cannot run a job as uid {} and gid {}",
                geteuid(), getegid(), uid, gid);
  }
  return {};
}

Result<> apply_limits(const pb::Launch& launch) {
  for (const pb::ResourceLimit& wanted : launch.limits()) {
    const LimitName* known = std::ranges::find(kLimitNames, wanted.name(), &LimitName::name);
    if (known == std::end(kLimitNames)) return fail("unknown resource limit {}", wanted.name());
    rlimit limit{};
    if (getrlimit(known->resource, &limit) != 0) return fail_errno("cannot read the limit " + wanted.name());
    const rlim_t soft = std::min<rlim_t>(wanted.soft(), limit.rlim_max);
    if (std::exchange(limit.rlim_cur, soft) != soft && setrlimit(known->resource, &limit) != 0) {
      return fail_errno("cannot set the limit " + wanted.name());
    }
  }
  return {};
}

}  // namespace allot::step
