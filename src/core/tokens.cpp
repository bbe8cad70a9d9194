#include "core/tokens.h"

#include <algorithm>

#include "base/limits.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostTokens = 500'000;
constexpr std::size_t kMostTokensOfAUser = 5'000;
constexpr int kTokensExpiredAtOnce = 100;
constexpr int kTokensInAPage = 1'000;
constexpr std::chrono::seconds kUsualLifespan{1800};
constexpr std::chrono::minutes kLinkLifespan{5};
constexpr std::chrono::hours kSessionLifespan{12};

void enter_token(TokenBook& book, const pb::Token& record) {
  const pb::Token& token = book.by_id[record.id()] = record;
  book.by_digest.emplace(token.digest(), &token);
  book.by_expiry.emplace(expiry_of(token), token.id());
  book.by_user[Uid{token.uid()}].insert(token.id());
}

void drop_token(State& state, std::uint64_t id) {
  TokenBook& book = state.tokens;
  const auto entry = book.by_id.extract(id);
  const pb::Token& token = entry.mapped();
  book.by_digest.erase(token.digest());
  book.by_expiry.erase({expiry_of(token), id});
  const auto owned = book.by_user.find(Uid{token.uid()});
  owned->second.erase(id);
  if (owned->second.empty()) book.by_user.erase(owned);
  state.journal.erase(pb::Change::TOKEN, id);
}

void list_token(const pb::Token& token, pb::TokenList& list) { (*list.add_tokens() = token).clear_digest(); }

// Another user's is no more found than one that never was.
Result<const pb::Token*> token_within_reach(const State& state, const Actor& actor, std::uint64_t id) {
  const auto found = state.tokens.by_id.find(id);
  if (found == state.tokens.by_id.end() || expiry_of(found->second) <= state.now ||
      !actor.may(Operation::manage_tokens, actor.ownership_of(Uid{found->second.uid()})))
    return fail(Fault::access_denied, "you have no token {}", id);
  return &found->second;
}

Result<Time> choose_expiry(const State& state, const Actor& actor, const pb::TokenChange::Issue& wish) {
  if (wish.kind() == pb::Token::LINK) return state.now + kLinkLifespan;
  if (wish.kind() == pb::Token::SESSION) return state.now + kSessionLifespan;
  const std::chrono::seconds asked{wish.lifespan_seconds()};
  if (wish.has_lifespan_seconds() && asked.count() == 0) return fail("a token must last at least a second");
  const bool is_bound = !actor.may(Operation::manage_tokens);
  const std::chrono::seconds longest = state.settings().http.longest_token;
  if (is_bound && longest.count() == 0)
    return fail(Fault::access_denied,
                "AuthAltParameters=disable_token_creation keeps tokens to administrators");
  if (is_bound && asked > longest)
    return fail(Fault::access_denied, "a token may last at most {} seconds", longest.count());
  if (wish.lifespan_seconds() == kUnlimited) return kNever;
  if (wish.has_lifespan_seconds()) return state.now + asked;
  return state.now + (is_bound ? std::min(kUsualLifespan, longest) : kUsualLifespan);
}

// Whose it is to be, and how far it is to be believed.
Result<pb::Token> choose_holder(const State& state, const Actor& actor, const pb::TokenChange::Issue& wish) {
  const Caller& caller = actor.caller;
  // There a user is believed only while they have a job, and the token would outlast it.
  if (caller.via.role == model::CertificateRole::compute)
    return fail(Fault::access_denied, "tokens are not issued on compute nodes; ask on a login node");
  pb::Token token;
  token.set_uid(raw(caller.uid));
  token.set_gid(raw(caller.gid));
  token.set_user(caller.user);
  token.set_agent(caller.via.name);
  token.set_is_of_admin_agent(caller.via.role == model::CertificateRole::admin);
  if (wish.has_uid() && Uid{wish.uid()} != caller.uid) {
    if (!may_impersonate(state.site, caller))
      return fail(Fault::access_denied, "only root and SlurmUser may ask for another user's token");
    token.set_uid(wish.uid());
    token.set_gid(wish.gid());
    token.set_user(wish.user());
  }
  if (token.user().empty() || token.user().size() > limits::kTextBytes)
    return fail(Fault::invalid_user, "uid {} has no account", token.uid());
  return token;
}

Result<> make_way_for_token(State& state, Uid user) {
  TokenBook& book = state.tokens;
  for (int count = 0; count < kTokensExpiredAtOnce && !book.by_expiry.empty(); ++count) {
    if (book.by_expiry.begin()->first > state.now) break;
    drop_token(state, book.by_expiry.begin()->second);
  }
  if (book.by_id.size() >= kMostTokens) return fail(Fault::too_large, "there are {} tokens", kMostTokens);
  const auto owned = book.by_user.find(user);
  if (owned == book.by_user.end() || owned->second.size() < kMostTokensOfAUser) return {};
  return fail(Fault::too_large, "a user may have {} tokens; use one again, or see `allot token --help`",
              kMostTokensOfAUser);
}

Result<> issue_token(State& state, const Actor& actor, const pb::TokenChange::Issue& wish,
                     pb::TokenList& list) {
  ALLOT_ASSIGN(pb::Token token, choose_holder(state, actor, wish));
  ALLOT_ASSIGN(const Time expiry, choose_expiry(state, actor, wish));
  if (state.tokens.by_digest.contains(wish.digest())) return fail("that token has been issued already");
  ALLOT_TRY(make_way_for_token(state, Uid{token.uid()}));
  if (wish.kind() == pb::Token::SESSION) {
    ALLOT_ASSIGN(const pb::Token* link, token_within_reach(state, actor, wish.link_id()));
    if (link->kind() != pb::Token::LINK || actor.caller.via.name != kHttpPeer)
      return fail(Fault::access_denied, "a session begins with a link from `allot web`");
    token.set_agent(link->agent());
    drop_token(state, wish.link_id());
  }
  token.set_id(state.new_key());
  token.set_kind(wish.kind());
  token.set_digest(wish.digest());
  token.set_issued_by(raw(actor.caller.uid));
  token.set_issued_ms(to_ms(state.now));
  if (expiry != kNever) token.set_expires_ms(to_ms(expiry));
  state.journal.put(pb::Change::TOKEN, token.id(), token.SerializeAsString());
  enter_token(state.tokens, token);
  list_token(token, list);
  if (token.uid() != token.issued_by())
    state.notice(log::Level::info, "uid {} has been given token {}, of {}", token.issued_by(), token.id(),
                 token.user());
  return {};
}

Result<> revoke_tokens_of(State& state, const Actor& actor, Uid user, pb::TokenList& list) {
  ALLOT_TRY(actor.require(Operation::manage_tokens, actor.ownership_of(user)));
  const auto owned = state.tokens.by_user.find(user);
  if (owned == state.tokens.by_user.end()) return {};
  for (const std::uint64_t id : std::set(owned->second)) {
    if (const pb::Token& token = state.tokens.by_id.at(id); expiry_of(token) > state.now)
      list_token(token, list);
    drop_token(state, id);
  }
  return {};
}

pb::Reply reply_with_tokens(const pb::TokenList& list) {
  pb::Reply reply;
  reply.set_tokens(list.SerializeAsString());
  return reply;
}

}  // namespace

bool may_impersonate(const Site& site, const Caller& caller) {
  return caller.via.role == model::CertificateRole::admin &&
         std::ranges::count(site.administrators, caller.uid) > 0;
}

const pb::Token* Core::find_token(std::string_view digest, Time now) const {
  const auto found = state_->tokens.by_digest.find(digest);
  return found == state_->tokens.by_digest.end() || expiry_of(*found->second) <= now ? nullptr
                                                                                     : found->second;
}

Result<pb::Reply> change_tokens(State& state, const Actor& actor, const std::string& encoded) {
  ALLOT_TRY(actor.require(Operation::manage_tokens, Ownership::own));
  pb::TokenChange change;
  if (!change.ParseFromString(encoded)) return fail("the request cannot be decoded");
  pb::TokenList list;
  if (change.has_issue()) {
    ALLOT_TRY(issue_token(state, actor, change.issue(), list));
  } else if (change.has_revoke_uid()) {
    ALLOT_TRY(revoke_tokens_of(state, actor, Uid{change.revoke_uid()}, list));
  } else {
    ALLOT_ASSIGN(const pb::Token* token, token_within_reach(state, actor, change.revoke_id()));
    list_token(*token, list);
    drop_token(state, change.revoke_id());
  }
  return reply_with_tokens(list);
}

Result<pb::Reply> query_tokens(State& state, const Actor& actor, const std::string& encoded) {
  pb::TokenQuery query;
  if (!query.ParseFromString(encoded)) return fail("the request cannot be decoded");
  pb::TokenList list;
  const auto offer = [&](const pb::Token& token, int& room) {
    if (room-- == 0) list.set_cursor(token.id());
    if (room >= 0 && expiry_of(token) > state.now) list_token(token, list);
  };
  const TokenBook& book = state.tokens;
  const auto owned = book.by_user.find(actor.caller.uid);
  int room = kTokensInAPage;
  if (actor.may(Operation::manage_tokens)) {
    for (auto at = book.by_id.lower_bound(query.cursor()); at != book.by_id.end() && room >= 0; ++at)
      offer(at->second, room);
  } else if (actor.may(Operation::manage_tokens, Ownership::own) && owned != book.by_user.end()) {
    for (auto at = owned->second.lower_bound(query.cursor()); at != owned->second.end() && room >= 0; ++at)
      offer(book.by_id.at(*at), room);
  }
  return reply_with_tokens(list);
}

void revoke_tokens_of_agents(State& state, const std::set<std::string>& agents) {
  std::vector<std::uint64_t> doomed;
  for (const auto& [id, token] : state.tokens.by_id) {
    if (agents.contains(token.agent())) doomed.push_back(id);
  }
  for (const std::uint64_t id : doomed) drop_token(state, id);
}

Result<> restore_token(State& state, std::string_view encoded) {
  pb::Token token;
  if (!token.ParseFromArray(encoded.data(), static_cast<int>(encoded.size())))
    return fail("it cannot be decoded");
  if (state.tokens.by_id.contains(token.id())) return fail("its id is another's");
  enter_token(state.tokens, token);
  return {};
}

}  // namespace allot::core
