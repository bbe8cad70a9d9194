#pragma once

#include <array>
#include <string_view>

#include "job.pb.h"

namespace allot::model {

struct LimitKind {
  enum class Measure { count, minutes, tres, tres_minutes };
  enum class Holder { association, qos, either };

  std::string_view name;  // As sacctmgr takes it.
  Measure measure;
  Holder holder;
  bool is_for_group = false;  // It bounds the sum over all that is below, which does not inherit it.

  constexpr bool is_per_tres() const { return measure == Measure::tres || measure == Measure::tres_minutes; }
};

// Indexed by pb::Limit::Kind.
inline constexpr auto kLimitKinds = [] {
  using enum LimitKind::Measure;
  using enum LimitKind::Holder;
  return std::array<LimitKind, pb::Limit::Kind_ARRAYSIZE>{{
      {"GrpJobs", count, either, true},
      {"GrpJobsAccrue", count, either, true},
      {"GrpSubmitJobs", count, either, true},
      {"GrpTRES", tres, either, true},
      {"GrpTRESMins", tres_minutes, either, true},
      {"GrpTRESRunMins", tres_minutes, either, true},
      {"GrpWall", minutes, either, true},
      {"MaxJobs", count, association},
      {"MaxJobsAccrue", count, association},
      {"MaxSubmitJobs", count, association},
      {"MaxTRESPerJob", tres, either},
      {"MaxTRESPerNode", tres, either},
      {"MaxTRESMinsPerJob", tres_minutes, either},
      {"MaxWallDurationPerJob", minutes, either},
      {"MinPrioThreshold", count, either},
      {"MinTRESPerJob", tres, qos},
      {"MaxJobsPerUser", count, qos},
      {"MaxJobsPerAccount", count, qos},
      {"MaxJobsAccruePerUser", count, qos},
      {"MaxJobsAccruePerAccount", count, qos},
      {"MaxSubmitJobsPerUser", count, qos},
      {"MaxSubmitJobsPerAccount", count, qos},
      {"MaxTRESPerUser", tres, qos},
      {"MaxTRESPerAccount", tres, qos},
      {"MaxTRESRunMinsPerUser", tres_minutes, qos},
      {"MaxTRESRunMinsPerAccount", tres_minutes, qos},
  }};
}();

constexpr const LimitKind& describe(pb::Limit::Kind kind) { return kLimitKinds.at(kind); }

}  // namespace allot::model
