#pragma once

#include "config/syntax.h"
#include "model/license_policy.h"

// The LicenseServer lines of allot.conf.
namespace allot::config {

inline constexpr std::size_t kMostLicenseServers = 32;

bool is_license_server_key(std::string_view key);
void read_license_server(const Line& line, model::LicensePolicy& policy, Findings& findings);

}  // namespace allot::config
