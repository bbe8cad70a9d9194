#pragma once

#include "client.pb.h"

namespace allot::model {

// Whether answering the request may change the state. Such a request carries a key, so that a retry is safe.
inline bool is_change(const pb::Request& request) {
  return (request.has_submit() && !request.submit().test_only()) || request.has_job_action() ||
         request.has_job_update() || request.has_node_update() || request.has_partition_change() ||
         request.has_reservation_change() || request.has_reconfigure() || request.has_create_step() ||
         request.has_release() || request.has_revocation_change() || request.has_token_change() ||
         (request.has_registry_change() && !request.registry_change().is_trial());
}

}  // namespace allot::model
