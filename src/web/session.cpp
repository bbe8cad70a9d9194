#include "web/session.h"

#include "web/json.h"
#include "web/service.h"

namespace allot::web {
namespace {

Json expiry_json(const pb::Token& token) {
  return token.has_expires_ms() ? Json(whole_seconds(from_ms(token.expires_ms())).count()) : Json();
}

Result<pb::Token> change_token(Exchange& exchange, const pb::TokenChange& change) {
  pb::Request request;
  request.set_token_change(change.SerializeAsString());
  ALLOT_ASSIGN(const pb::Reply reply, exchange.controller().call(std::move(request)));
  pb::TokenList list;
  if (!list.ParseFromString(reply.tokens()) || list.tokens().empty()) return fail("unreadable reply");
  return list.tokens(0);
}

Result<> sign_in(Exchange& exchange) {
  pb::TokenChange change;
  change.mutable_issue()->set_kind(pb::Token::SESSION);
  change.mutable_issue()->set_link_id(exchange.admission().token.id());
  ALLOT_ASSIGN(const pb::Token session, change_token(exchange, change));
  return exchange.send(
      kJsonType,
      json_text({{"token", session.text()}, {"user", session.user()}, {"expires", expiry_json(session)}}));
}

Result<> describe_session(Exchange& exchange) {
  const Visitor& visitor = exchange.visitor();
  return exchange.send(kJsonType, json_text({{"user", visitor.user},
                                             {"cluster", exchange.service().backend().facts().cluster},
                                             {"is_operator", visitor.is_operator},
                                             {"is_administrator", visitor.is_administrator},
                                             {"expires", expiry_json(exchange.admission().token)}}));
}

Result<> sign_out(Exchange& exchange) {
  pb::TokenChange change;
  change.set_revoke_id(exchange.admission().token.id());
  ALLOT_TRY(change_token(exchange, change));
  return exchange.send(kJsonType, "{}");
}

constexpr std::string_view kSessionPath = "/allot/v1/session";

constexpr Route kSessionRoutes[] = {
    {.method = "POST", .path = kSessionPath, .serve = sign_in, .access = Access::link},
    {"GET", kSessionPath, describe_session, "allot_get_session",
     "Tell whose token this is, and when it expires"},
    {"DELETE", kSessionPath, sign_out, "allot_delete_session", "Revoke the token that this is sent with"},
};

}  // namespace

Routes session_routes() { return kSessionRoutes; }

}  // namespace allot::web
