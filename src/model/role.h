#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace allot::model {

// What a certificate's holder is trusted with. See docs/security.md.
enum class CertificateRole { compute, submit, admin, controller };

std::string_view role_name(CertificateRole role);
std::optional<CertificateRole> parse_role(std::string_view name);

// What a verified certificate says.
struct Peer {
  std::string name;
  CertificateRole role = CertificateRole::compute;
};

}  // namespace allot::model
