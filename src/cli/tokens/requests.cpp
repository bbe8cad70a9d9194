#include "cli/tokens/requests.h"

#include <pwd.h>

#include "cli/terminal.h"

namespace allot::cli::tokens {
namespace {

Result<pb::TokenList> ask(model::Asker& controller, pb::Request request) {
  ALLOT_ASSIGN(const pb::Reply reply, controller.call(std::move(request)));
  pb::TokenList list;
  if (!list.ParseFromString(reply.tokens())) return fail("unreadable reply");
  return list;
}

}  // namespace

Result<> name_holder(std::string_view user, pb::TokenChange::Issue& wish) {
  const passwd* entry = getpwnam(std::string(user).c_str());
  if (entry == nullptr) return fail(Fault::invalid_user, "there is no user {}", printable(std::string(user)));
  wish.set_user(entry->pw_name);
  wish.set_uid(entry->pw_uid);
  wish.set_gid(entry->pw_gid);
  return {};
}

Result<pb::TokenList> issue(model::Asker& controller, const pb::TokenChange::Issue& wish) {
  pb::TokenChange request;
  *request.mutable_issue() = wish;
  ALLOT_ASSIGN(pb::TokenList issued, change(controller, request));
  if (issued.tokens().empty()) return fail("unreadable reply");
  return issued;
}

Result<pb::TokenList> change(model::Asker& controller, const pb::TokenChange& change) {
  pb::Request request;
  request.set_token_change(change.SerializeAsString());
  return ask(controller, std::move(request));
}

Result<pb::TokenList> list(model::Asker& controller, std::uint64_t cursor) {
  pb::TokenQuery query;
  query.set_cursor(cursor);
  pb::Request request;
  request.set_token_query(query.SerializeAsString());
  return ask(controller, std::move(request));
}

}  // namespace allot::cli::tokens
