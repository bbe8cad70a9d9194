#pragma once

#include <string>
#include <string_view>

#include "base/file.h"
#include "base/time.h"
#include "store/sql.h"

// An archive is a SQLite file with history's tables and one more, `archive`, which describes it. It is made
// and read in memory, so SQLite never opens a path outside the state folder.
namespace allot::store {

struct ArchiveLabel {
  std::string cluster;
  std::string kind;
  Time first = kNever;  // The least and greatest of the times that tell its records' ages.
  Time last = Time::min();
};

// An empty one, in a transaction that ArchiveFolder::keep() ends.
Result<sql::Database> begin_archive();

class ArchiveFolder {
 public:
  static Result<ArchiveFolder> open(const std::string& path, bool may_create);

  // Returns once the file and its name are durable. It never replaces one; one with the same name and
  // content, from a purge that was cut short, serves again.
  Result<> keep(sql::Database& archive, const ArchiveLabel& label) const;

 private:
  Result<> write_file(const std::string& name, std::string_view image) const;
  Result<> publish(const std::string& draft, const std::string& name, std::string_view image) const;
  bool already_holds(const std::string& name, std::string_view image) const;

  std::string path_;
  Fd folder_;
};

// In the newest schema. SQLite has checked its structure, and nobody its rows. `state_directory` holds files
// that must not be opened. The errors do not name the file.
Result<sql::Database> read_archive(const std::string& path, const std::string& state_directory);

}  // namespace allot::store
