#include "web/reply/reply.h"

#include "base/text.h"
#include "web/faults.h"
#include "web/service.h"

namespace allot::web {

Result<api::In> read_body(const Exchange& exchange) { return api::In::parse(exchange.request().body); }

Error as_bad_request(Error error) {
  if (error.fault != Fault::access_denied && error.fault != Fault::too_large &&
      status_for(error.fault) != 400)
    error.fault = Fault::other;
  return error;
}

Result<> or_not_found(Exchange& exchange, Fault missing, Result<> outcome) {
  http::Response& response = exchange.response();
  if (outcome || outcome.error().fault != missing || response.has_begun()) return outcome;
  response.discard_body();
  response.set_status(404);
  return exchange.send(kJsonType, error_body(outcome.error(), "/" + join(exchange.request().path, "/")));
}

api::Envelope envelope_for(Exchange& exchange, std::vector<std::string> warnings) {
  return {.cluster = exchange.service().backend().facts().cluster,
          .source = "HTTP",
          .user = exchange.visitor().user,
          .group = exchange.visitor().group,
          .warnings = std::move(warnings)};
}

api::Writer writer_for(Exchange& exchange) {
  http::Response& response = exchange.response();
  response.set_header("Content-Type", kJsonType);
  return api::Writer([&response](std::string_view piece) { return response.write(piece); });
}

Result<> send_done(Exchange& exchange, std::vector<std::string> warnings) {
  api::Writer writer = writer_for(exchange);
  return api::write_reply(writer, envelope_for(exchange, std::move(warnings)));
}

}  // namespace allot::web
