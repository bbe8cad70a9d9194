#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "licenses.pb.h"

// The arithmetic of a licence pool that clusters share.
namespace allot::model {

inline constexpr std::string_view kDefaultLicenseServer = "slurmdb";

// NAME@SERVER, by which jobs ask for it.
std::string full_name(const pb::LicensePool& pool);

const pb::LicensePool::Share* share_of(const pb::LicensePool& pool, std::string_view cluster);
pb::LicensePool::Share* share_of(pb::LicensePool& pool, std::string_view cluster);

// These two are in the unit of Allowed: licences if the pool is absolute, and otherwise per cent.
std::uint32_t whole_of(const pb::LicensePool& pool);
std::uint64_t allocated_of(const pb::LicensePool& pool);

// The share in licences.
std::uint32_t total_of(const pb::LicensePool& pool, const pb::LicensePool::Share& share);

// How many of the share the server has lent, beyond the rest of the pool and the `used` that jobs hold.
std::uint32_t deficit_of(const pb::LicensePool& pool, const pb::LicensePool::Share& share,
                         std::uint64_t used);

std::string flags_text(const pb::LicensePool& pool);

// missing, late, ambiguous or unreadable.
std::string cause_name(const pb::Staleness& staleness);

}  // namespace allot::model
