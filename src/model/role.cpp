#include "model/role.h"

#include <algorithm>
#include <array>

namespace allot::model {
namespace {

constexpr std::array<std::string_view, 4> kRoleNames{"compute", "submit", "admin", "controller"};

}  // namespace

std::string_view role_name(CertificateRole role) { return kRoleNames.at(static_cast<std::size_t>(role)); }

std::optional<CertificateRole> parse_role(std::string_view name) {
  const auto* found = std::ranges::find(kRoleNames, name);
  if (found == kRoleNames.end()) return std::nullopt;
  return static_cast<CertificateRole>(found - kRoleNames.begin());
}

}  // namespace allot::model
