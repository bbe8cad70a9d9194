#pragma once

#include "cli/json/json.h"
#include "cli/slurm/sacctmgr/session.h"

namespace allot::cli::sacctmgr {

template <typename Subject>
Result<> print_json(Session& session, const api::Shape<Subject>& shape,
                    const std::type_identity_t<Subject>& subject) {
  ALLOT_ASSIGN(const pb::Reply reply, session.ask(brief_cluster_query()));
  return cli::print_json(command_envelope(reply.cluster()), shape, subject);
}

inline Failed refuse_json(std::string_view what) {
  return fail(Fault::not_supported, "--json with {}", what);
}

}  // namespace allot::cli::sacctmgr
