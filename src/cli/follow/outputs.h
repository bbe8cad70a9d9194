#pragma once

#include <map>
#include <set>
#include <tuple>

#include "cli/follow/growing_file.h"
#include "cli/poller.h"
#include "job.pb.h"

namespace allot::cli::follow {

inline constexpr std::string_view kLogs = "allot logs";

// The files of a job or of an array's tasks, copied to our own standard output and error as they grow.
class Outputs {
 public:
  // From now on, the name of a file goes before its text.
  void use_headings() { has_headings_ = true; }

  // Takes a job's latest record. Nothing is read yet.
  void note(const pb::JobRecord& job, const pb::Submission& submission);

  // Takes an attempt that another has followed.
  void note_past(const pb::JobRecord& job, const pb::Submission& submission);

  // Shows what is new. A file whose job has ended is then done with, as are all at the last look.
  void show(bool is_last_look);

  // Why there is nothing to show, if no job has had a file.
  std::optional<std::string> excuse() const;
  bool can_ever_have_a_file() const { return has_had_file_ || !is_hopeless_; }
  bool has_failed() const { return has_failed_; }

 private:
  struct Source {
    std::string job;
    std::string path;
    bool is_error = false;
    bool has_ended = false;
    std::string why_absent;
    Time start;
    Deadline first_seen;
    bool has_warned = false;
  };

  void end_attempts_before(std::uint32_t task, std::uint32_t attempt);
  bool show_source(Source& source, bool is_last_look);
  void write(const Source& source, std::string_view text);

  bool has_headings_ = false;
  // By task, attempt and stream. Tasks may share a file, which is then shown once.
  using Key = std::tuple<std::uint32_t, std::uint32_t, bool>;
  std::map<Key, Source> sources_;
  std::set<Key> done_;
  std::map<std::string, GrowingFile> files_;
  std::string excuse_;
  bool is_hopeless_ = false;
  bool has_had_file_ = false;
  bool has_failed_ = false;

  struct Pen {
    std::string path;  // Of the last text that was written.
    bool is_in_line = false;
  };
  Pen output_, error_;
};

}  // namespace allot::cli::follow
