#pragma once

#include <string>
#include <vector>

#include "api/form.h"
#include "api/reply.h"
#include "web/exchange.h"

// For routes whose requests are forms and whose answers are shapes.
namespace allot::web {

Result<api::In> read_body(const Exchange& exchange);

// For a decoder's error: what is wrong with a request is a 400, even if its fault would call for another
// status.
Error as_bad_request(Error error);

// For a route whose path names a thing: the fault that says that there is none is a 404.
Result<> or_not_found(Exchange& exchange, Fault missing, Result<> outcome);

api::Envelope envelope_for(Exchange& exchange, std::vector<std::string> warnings);
api::Writer writer_for(Exchange& exchange);

template <typename Subject>
Result<> send_reply(Exchange& exchange, const api::Shape<Subject>& shape,
                    const std::type_identity_t<Subject>& subject, std::vector<std::string> warnings = {}) {
  api::Writer writer = writer_for(exchange);
  return api::write_reply(writer, shape, subject, envelope_for(exchange, std::move(warnings)));
}

// An answer that is nothing but the envelope.
Result<> send_done(Exchange& exchange, std::vector<std::string> warnings = {});

}  // namespace allot::web
