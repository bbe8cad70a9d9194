#pragma once

#include "base/options.h"

// The verbs of `allot cert` that speak to the controller, through this machine's agent.
namespace allot::cli::certificates {

Result<> revoke(Arguments host_lists);

// Each path is a cert.pem or its folder. Unless forced, it must have been issued since the revocation.
Result<> readmit(Arguments paths, bool is_forced);

Result<> list_revoked();

}  // namespace allot::cli::certificates
