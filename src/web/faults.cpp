#include "web/faults.h"

#include "web/json.h"

namespace allot::web {

unsigned status_for(Fault fault) {
  switch (fault) {
    case Fault::access_denied:
    case Fault::invalid_user: return 403;
    case Fault::invalid_job_id: return 404;
    case Fault::too_large: return 413;
    case Fault::not_supported: return 501;
    case Fault::unreachable:
    case Fault::storage_failed:
    case Fault::busy: return 503;
    case Fault::outcome_unknown: return 504;
    default: return 400;
  }
}

std::string error_body(const Error& error, std::string_view source) {
  const Json entry{{"description", error.message},
                   {"error_number", -1},
                   {"error", error.fault == Fault::other ? "Unspecified error" : words_for(error.fault)},
                   {"source", source}};
  return json_text({{"errors", Json::array({entry})}, {"warnings", Json::array()}});
}

}  // namespace allot::web
