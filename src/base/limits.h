#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

// The fixed limits on input. docs/limits.md lists them for users.
namespace allot::limits {

inline constexpr std::size_t kMiB = std::size_t{1} << 20;

inline constexpr std::size_t kScriptBytes = 16 * kMiB;  // The most that max_script_size may be raised to.
inline constexpr std::size_t kEnvironmentBytes = 4 * kMiB;
inline constexpr std::size_t kRequestBytes = kMiB;  // A job's options and arguments together.
inline constexpr std::size_t kTextBytes = 1024;     // A name, a comment or a reason.
inline constexpr std::size_t kFrameBytes = 24 * kMiB;
inline constexpr std::size_t kHostListNames = 1'000'000;
inline constexpr std::size_t kHostNameBytes = 255;
inline constexpr std::uint32_t kArraySize = 4'000'001;  // The most that MaxArraySize may be.
inline constexpr std::size_t kDependencyTerms = 20'000;
inline constexpr std::size_t kWaitingSteps = 10'000;  // In one job.
inline constexpr std::size_t kComponents = 128;       // Of a heterogeneous job.
inline constexpr std::size_t kIncludeDepth = 16;

// A command stops retrying long before the controller forgets what it answered.
inline constexpr std::chrono::seconds kLongestRetry{300};
inline constexpr std::chrono::seconds kReceiptLifetime{900};

inline constexpr std::chrono::seconds kGrantLifetime{120};
inline constexpr std::chrono::seconds kClockSkew{
    60};  // A node that is further from the controller gets no work.

// For each node of a step.
inline constexpr std::size_t kOutputLineBytes = kMiB / 16;  // A longer line travels in pieces.
inline constexpr std::size_t kOutputWindowBytes = 16 * kMiB;
inline constexpr std::size_t kKeptInputBytes = 16 * kMiB;
inline constexpr std::size_t kObservers = 16;

}  // namespace allot::limits
