#pragma once

#include <cstdint>
#include <type_traits>

namespace allot {

enum class JobId : std::uint32_t {};   // What users see. It wraps at MaxJobId.
enum class JobKey : std::uint64_t {};  // Names a job's record, and is never reused.
enum class Uid : std::uint32_t {};
enum class Gid : std::uint32_t {};
enum class AssociationId : std::uint32_t {};  // From 1, and never reused. So is a QosId.
enum class QosId : std::uint32_t {};
enum class CommitNumber : std::uint64_t {};
enum class Epoch : std::uint64_t {};  // Grows each time a controller takes charge.

inline constexpr Uid kRoot{0};

template <typename Id>
constexpr std::underlying_type_t<Id> raw(Id id) {
  return static_cast<std::underlying_type_t<Id>>(id);
}

}  // namespace allot
