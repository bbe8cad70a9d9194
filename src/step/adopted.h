#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "step/enclosure.h"
#include "step/process_table.h"

namespace allot::step {

// The processes of an extern step, none of which are allot-step's descendants: those in its cgroups, the
// logins that it has adopted, and what has come of these. Outside the cgroups, a process is known by its
// parent, or, if it is the user's, by its session. Where there are no cgroups, the mark in its environment
// counts too.
class Adopted {
 public:
  // The enclosure may be null, and must outlast this.
  Adopted(const Enclosure* enclosure, uid_t user, std::string mark)
      : enclosure_(enclosure), user_(user), mark_(std::move(mark)) {}

  const std::string& mark() const { return mark_; }
  bool has_had_logins() const { return has_had_logins_; }

  Result<> adopt(const Process& login);

  // Finds and measures them anew. Returns whether any is new.
  bool look();

  void signal(int number);
  void freeze();

  // One round. Returns a process that was still alive, if any was.
  std::optional<Process> kill();

  // As of the last look. What a process used between that and its exit counts only if its parent stays.
  pb::StepResult usage() const;

 private:
  using Table = std::map<pid_t, Process>;

  bool is_marked(const Process& process);
  void add_offspring(Table& found);
  void retire_those_missing_from(const Table& found);

  const Enclosure* enclosure_;
  uid_t user_;
  std::string mark_;
  bool has_had_logins_ = false;
  Table members_;
  std::set<Process::Identity> unmarked_;
  Usage retired_;
  Usage total_;
};

}  // namespace allot::step
