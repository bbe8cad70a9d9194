#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/name_set.h"
#include "store/work_timeline.h"

namespace allot::store {

// What one attempt adds to a report.
struct AttemptWork {
  WorkParts parts{};
  std::optional<Duration> wait;  // If it started in the period.
};

// The rows of a work report, its waits and its wasteful jobs, in bounded memory.
class WorkTally {
 public:
  explicit WorkTally(const pb::WorkQuery& query);  // It must outlast the tally.

  void add(const pb::JobRecord& job, const pb::Submission& submission, const AttemptWork& work);

  // Rounds to seconds in such a way that the rows still add up to the parts, and those to the whole.
  void write(const WorkTimeline::Division& rest, pb::WorkReport& report) const;

 private:
  // Counts waits in classes that are at most 1/32 wide, and gives the longest of a class for all of it.
  class Waits {
   public:
    void add(std::int64_t ms, std::uint64_t jobs = 1);
    void add(const Waits& other);
    void write(pb::WorkReport::Waits& waits) const;

   private:
    struct Class {
      std::uint64_t jobs = 0;
      std::int64_t longest_ms = 0;
    };
    std::map<std::uint64_t, Class> classes_;
  };

  struct Sums {
    std::uint64_t jobs = 0;
    WorkParts parts{};
    Waits waits;

    void add(const Sums& other);
  };

  // Whose rows, or jobs, may be shown.
  class Sight {
   public:
    Sight(bool is_limited, const pb::Visibility& visibility);
    bool reaches(std::uint32_t uid, const std::string& account) const;

   private:
    bool is_limited_;
    std::optional<std::uint32_t> uid_;
    NameSet accounts_;
  };

  using RowKey = std::pair<std::string, std::string>;  // Account and user.

  Sums& sums_for(RowKey key);
  void note_waste(const pb::JobRecord& job, const pb::Submission& submission, const WorkParts& parts);

  const pb::WorkQuery& query_;
  Sight usage_, jobs_;
  std::map<RowKey, Sums> rows_;
  Sums others_;
  std::multimap<Work, pb::WorkReport::Job, std::greater<>> wasteful_;
};

}  // namespace allot::store
