#pragma once

#include "api/accounts/writing.h"

namespace allot::api::accounts {

inline constexpr std::uint32_t kParentsShares = INT32_MAX;

extern const Shape<Limited> kAssociation;
extern const Shape<Limited> kQos;

}  // namespace allot::api::accounts
