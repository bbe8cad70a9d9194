#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "licenses.pb.h"

namespace allot::model {

// Why a report gives no count. The detail is one short line of printable ASCII.
struct ReportGap {
  pb::Staleness::Cause cause = pb::Staleness::MISSING;
  std::string detail;
};

using LicensesInUse = tl::expected<std::uint32_t, ReportGap>;

// What a licence server says is in use. Only a count that it states is a count: all else is a gap.
class LicenseReport {
 public:
  // A report that never came.
  explicit LicenseReport(ReportGap gap);

  // What FlexLM's `lmstat -a` or Reprise's `rlmstat -a` printed.
  static LicenseReport read(std::string_view text);

  // The feature of exactly this name or, failing that, the one that differs only in letter case.
  LicensesInUse in_use(std::string_view name) const;

 private:
  class Reader;

  std::multimap<std::string, std::pair<std::string, LicensesInUse>> features_;  // By name in lower case.
  ReportGap of_the_rest_;                                                       // For any other name.
};

}  // namespace allot::model
