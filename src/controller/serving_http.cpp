// Opening the HTTP server, and the requests for its tokens.

#include "controller/controller.h"
#include "controller/office.h"
#include "controller/web_desk.h"
#include "web/token_text.h"

namespace allot::controller {

Result<> Controller::open_http() {
  if (!settings().http.is_on) return {};
  const auto core = [this]() -> Result<core::Core*> {
    if (is_standing_by()) return fail_because(Fault::unreachable, office_->standby->cause());
    if (pipeline_.core() == nullptr) return fail(Fault::busy, "the controller is reading its state");
    return pipeline_.core();
  };
  const auto abandon = [this](AgentLink& link, std::uint64_t stream) { this->abandon(link, stream, true); };
  ALLOT_ASSIGN(web_, WebDesk::open(loop_, directory_, site_, options_.local,
                                   {core, std::bind_front(&Controller::on_relay, this), abandon}));
  return {};
}

void Controller::start_http() {
  if (web_) web_->start();
}

// The secret is in this one reply and nowhere else. So the request loses its key, and a retry gets a new
// token.
Result<pb::Reply> Controller::answer_for_tokens(const core::Caller& caller, pb::Request request) {
  pb::TokenChange change;
  if (!change.ParseFromString(request.token_change())) return fail("the request cannot be decoded");
  std::string secret;
  if (change.has_issue()) {
    if (change.issue().kind() == pb::Token::LINK && !web_)
      return fail("the controller serves no HTTP; set HttpListen in allot.conf, and restart it");
    ALLOT_ASSIGN(secret, web::new_secret());
    change.mutable_issue()->set_digest(web::digest_of(secret));
    request.set_token_change(change.SerializeAsString());
    request.clear_key();
  }
  pb::Reply answer = pipeline_.core()->answer(caller, request, {}, pipeline_.now()).value_or(pb::Reply());
  pb::TokenList list;
  if (!answer.has_tokens() || !list.ParseFromString(answer.tokens())) return answer;
  if (change.has_issue()) list.mutable_tokens(0)->set_text(web::token_text(list.tokens(0), secret));
  if (web_) list.set_address(web_->address());
  answer.set_tokens(list.SerializeAsString());
  return answer;
}

}  // namespace allot::controller
