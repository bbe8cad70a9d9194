#include "controller/directory.h"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <cerrno>

#include "base/limits.h"
#include "base/text.h"

namespace allot::controller {
namespace {

using namespace std::chrono_literals;

constexpr auto kAccountFreshFor = 10s;
constexpr auto kAbsenceFreshFor = 1s;
constexpr std::size_t kMostAccounts = 100'000;

// Calls one of the get*_r functions, with as large a buffer as it needs. Returns whether there is an entry.
template <typename Key, typename Entry>
Result<bool> read_entry(int (*get)(Key, Entry*, char*, std::size_t, Entry**), Key key, Entry& entry,
                        std::vector<char>& buffer) {
  for (buffer.resize(4096);; buffer.resize(buffer.size() * 4)) {
    Entry* found = nullptr;
    errno = get(key, &entry, buffer.data(), buffer.size(), &found);
    if (errno == 0 || errno == ENOENT) return found != nullptr;
    if (errno != ERANGE || buffer.size() > 16 * limits::kMiB) return fail_errno("the name service failed");
  }
}

Result<std::string> group_name(gid_t gid) {
  group entry{};
  std::vector<char> buffer;
  ALLOT_ASSIGN(const bool found, read_entry(getgrgid_r, gid, entry, buffer));
  return found ? entry.gr_name : std::to_string(gid);
}

Directory::Lookup look_up_account(Uid uid, Gid gid) {
  auto account = std::make_shared<Account>();
  pb::User& user = account->user;
  user.set_uid(raw(uid));
  user.set_gid(raw(gid));
  ALLOT_ASSIGN(account->group, group_name(raw(gid)));

  passwd entry{};
  std::vector<char> buffer;
  ALLOT_ASSIGN(const bool found, read_entry(getpwuid_r, uid_t{raw(uid)}, entry, buffer));
  if (!found) return account;
  user.set_name(entry.pw_name);
  user.set_home(entry.pw_dir);
  user.set_shell(entry.pw_shell);

  int count = 64;
  std::vector<gid_t> gids;
  do {
    gids.resize(count);
  } while (getgrouplist(entry.pw_name, entry.pw_gid, gids.data(), &count) < 0 &&
           std::cmp_greater(count, gids.size()));
  gids.resize(count);
  account->is_in_group = std::ranges::count(gids, raw(gid)) > 0;
  if (!account->is_in_group) gids.push_back(raw(gid));
  for (const gid_t member_of : gids) {
    user.add_groups(member_of);
    ALLOT_ASSIGN(account->groups.emplace_back(), group_name(member_of));
  }
  account->encoded_user = user.SerializeAsString();
  return account;
}

}  // namespace

std::shared_ptr<const Account> Directory::cached(Uid uid, Gid gid) {
  const auto found = entries_.find({uid, gid});
  if (found == entries_.end()) return nullptr;
  const auto& [account, fresh_until] = found->second;
  if (std::chrono::steady_clock::now() < fresh_until) return account;
  if (!account->user.has_name()) return nullptr;
  if (!fetching_.contains({uid, gid})) fetch(uid, gid, [](const Lookup&) {});
  return account;
}

void Directory::fetch(Uid uid, Gid gid, std::function<void(const Lookup&)> done) {
  const Key key{uid, gid};
  auto& waiting = fetching_[key];
  waiting.push_back(std::move(done));
  if (waiting.size() > 1) return;
  worker_.run([=] { return look_up_account(uid, gid); },
              [this, key](const Lookup& lookup) {
                if (entries_.size() >= kMostAccounts) entries_.clear();
                if (lookup) {
                  const auto fresh_for = (*lookup)->user.has_name() ? kAccountFreshFor : kAbsenceFreshFor;
                  entries_[key] = {*lookup, std::chrono::steady_clock::now() + fresh_for};
                }
                const auto finished = fetching_.extract(key);
                for (const auto& tell : finished.mapped()) tell(lookup);
              });
}

void Directory::forget_all() { entries_.clear(); }

std::optional<std::pair<Uid, Gid>> look_up_user(const std::string& name) {
  passwd entry{};
  std::vector<char> buffer;
  if (!read_entry(getpwnam_r, name.c_str(), entry, buffer).value_or(false)) return std::nullopt;
  return std::pair(Uid{entry.pw_uid}, Gid{entry.pw_gid});
}

std::optional<Uid> look_up_uid(const std::string& name) {
  if (const auto ids = look_up_user(name)) return ids->first;
  const auto number = parse_number<std::uint32_t>(name);
  return number ? std::optional(Uid{*number}) : std::nullopt;
}

}  // namespace allot::controller
