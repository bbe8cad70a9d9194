#pragma once

#include "api/reply.h"
#include "base/options.h"
#include "cli/client.h"

// --json, which prints what the REST API would answer.
namespace allot::cli {

Result<> check_data_parser(std::string_view name);

// For settings with a member `bool json`.
template <typename Settings>
inline constexpr Option<Settings> kJsonOption{
    {"json", 0, "[PARSER]", "", "print JSON, in the shapes of the REST API v0.0.44"},
    [](Settings& settings, std::string_view parser) {
      settings.json = true;
      return check_data_parser(parser);
    }};

// Says who is asking, and with which command line.
api::Envelope command_envelope(std::string cluster);

api::Writer json_printer();

template <typename Subject>
Result<> print_json(const api::Envelope& envelope, const api::Shape<Subject>& shape,
                    const std::type_identity_t<Subject>& subject) {
  api::Writer writer = json_printer();
  return api::write_reply(writer, shape, subject, envelope);
}

// The same, having asked which cluster answers.
template <typename Subject>
Result<> print_json(model::Asker& client, const api::Shape<Subject>& shape,
                    const std::type_identity_t<Subject>& subject) {
  ALLOT_ASSIGN(const pb::Reply reply, client.call(brief_cluster_query()));
  return print_json(command_envelope(reply.cluster()), shape, subject);
}

}  // namespace allot::cli
