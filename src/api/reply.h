#pragma once

#include <string>
#include <vector>

#include "api/shape.h"

// What every answer of the REST API and of --json ends with: `meta`, `errors` and `warnings`.
namespace allot::api {

struct Problem {
  Error error;
  std::string source;
};

struct Envelope {
  std::string cluster;
  std::string source;  // Where the request came from.
  std::string user;
  std::string group;
  std::vector<std::string> command;  // Of --json.
  std::vector<Problem> errors;
  std::vector<std::string> warnings;
};

extern const Shape<Envelope> kEnvelope;

// Slurm's number and words for a fault.
int error_number(Fault fault);
std::string_view error_words(Fault fault);

// An answer with one error and no `meta`, since it may be for a stranger.
std::string failure_text(const Problem& problem);

// The shape of a whole answer: `constexpr Shape<Pets> kPetsReply = reply("pets_resp", kPetsFields)`.
template <typename Subject, std::size_t kSize>
constexpr Shape<Subject> reply(std::string_view name, const Field<Subject> (&fields)[kSize]) {
  return {name, fields, true};
}

// The envelope comes last, so the fields may still add to it.
template <typename Subject>
Result<> write_reply(Writer& writer, const Shape<Subject>& shape,
                     const std::type_identity_t<Subject>& subject, const Envelope& envelope) {
  const Out out(writer, shape);
  writer.open('{');
  out.fields(shape, subject);
  out.fields(kEnvelope, envelope);
  writer.close('}');
  return writer.finish();
}

// An answer that is nothing but the envelope, whose schema is kEnvelope.
Result<> write_reply(Writer& writer, const Envelope& envelope);

}  // namespace allot::api
