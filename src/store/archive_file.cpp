#include "store/archive_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <system_error>

#include "base/limits.h"
#include "base/timestamp.h"
#include "store/schema.h"
#include "store/sqlite.h"

namespace allot::store {
namespace {

constexpr std::size_t kLargestArchive = 512 * limits::kMiB;

// SQLite's header begins with the first of these, and has the application id at byte 68.
constexpr std::string_view kSqliteMagic = "SQLite format 3";
constexpr std::string_view kArchiveMagic = "AllA";
constexpr std::uint32_t kArchiveApplicationId = 0x416C6C41;
constexpr std::size_t kApplicationIdOffset = 68;

constexpr int kReadFlags = O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

// Without the name that the caller adds.
Failed cannot_open(const std::string& path) {
  const std::string cause = std::generic_category().message(errno);
  std::error_code unknown;
  if (std::filesystem::is_symlink(path, unknown)) return fail("it is a symbolic link, which is not followed");
  return fail("{}", cause);
}

// Where the file system cannot rename without replacing, as NFS cannot, a link does as well.
bool add_name(int folder, const std::string& from, const std::string& to) {
  if (renameat2(folder, from.c_str(), folder, to.c_str(), RENAME_NOREPLACE) == 0) return true;
  return (errno == EINVAL || errno == ENOSYS) && linkat(folder, from.c_str(), folder, to.c_str(), 0) == 0;
}

// Closing any descriptor of a database would drop the locks that this process's connections hold on it.
bool is_open_database(const std::string& path, const std::string& directory) {
  for (const char* file : {"state.db", "history.db"}) {
    for (const char* suffix : {"", "-wal", "-shm"}) {
      std::error_code unknown;
      if (std::filesystem::equivalent(path, fmt::format("{}/{}{}", directory, file, suffix), unknown))
        return true;
    }
  }
  return false;
}

Result<std::string> read_image(const std::string& path) {
  const Fd file(open(path.c_str(), kReadFlags));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) return cannot_open(path);
  if (!S_ISREG(status.st_mode)) return fail("it is not a regular file");
  std::array<char, kApplicationIdOffset + kArchiveMagic.size()> bytes{};
  if (pread(file.get(), bytes.data(), bytes.size(), 0) < 0) return cannot_open(path);
  const std::string_view header(bytes.data(), bytes.size());
  if (!header.starts_with(kSqliteMagic) || !header.ends_with(kArchiveMagic))
    return fail("it is not an archive of Allot's; those of Slurm are not supported");
  return read_all(file.get(), kLargestArchive);
}

// Its tables and their columns.
Result<std::string> outline_of(sql::Database& database) {
  ALLOT_ASSIGN(sql::Statement select, database.prepare(R"(
      SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_xinfo(t.name) AS c
      WHERE t.type = 'table' AND t.name NOT LIKE 'sqlite%' ORDER BY t.name, c.cid)"));
  std::string outline;
  sql::Rows rows = select.query();
  while (rows.next()) outline += fmt::format("{}.{} ", rows.bytes(0), rows.bytes(1));
  ALLOT_TRY(rows.status());
  return outline;
}

Result<> check_and_migrate(sql::Database& archive) {
  {
    ALLOT_ASSIGN(sql::Statement check, archive.prepare("PRAGMA integrity_check(1)"));
    sql::Rows rows = check.query();
    if (rows.next() && rows.bytes(0) != "ok") return fail("archive: SQLite's integrity check fails");
    ALLOT_TRY(rows.status());
  }
  ALLOT_ASSIGN(const std::int64_t triggers,
               archive.integer("SELECT count(*) FROM sqlite_schema WHERE type = 'trigger'"));
  if (triggers > 0) return fail("archive: triggers have been added");
  ALLOT_TRY(migrate_history(archive));
  ALLOT_ASSIGN(sql::Database model, begin_archive());
  ALLOT_ASSIGN(const std::string expected, outline_of(model));
  ALLOT_ASSIGN(const std::string found, outline_of(archive));
  return found == expected ? Result<>() : fail("archive: its tables have been changed");
}

}  // namespace

Result<sql::Database> begin_archive() {
  ALLOT_ASSIGN(sql::Database archive, sql::open_in_memory());
  ALLOT_TRY(archive.execute(
      fmt::format("PRAGMA page_size = 4096; PRAGMA application_id = {};", kArchiveApplicationId)));
  ALLOT_TRY(migrate_history(archive));
  ALLOT_TRY(archive.execute(
      "BEGIN; CREATE TABLE archive (cluster TEXT, kind TEXT, first_ms INTEGER, last_ms INTEGER);"));
  return archive;
}

Result<ArchiveFolder> ArchiveFolder::open(const std::string& path, bool may_create) {
  ArchiveFolder opened;
  opened.path_ = path;
  if (may_create) {
    std::error_code told_below;  // On PostgreSQL nothing else has made the state folder.
    std::filesystem::create_directories(std::filesystem::path(path).parent_path(), told_below);
    mkdir(path.c_str(), S_IRWXU);
  }
  opened.folder_.reset(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!opened.folder_) return fail("cannot archive in {}: {}", path, cannot_open(path).value().message);
  if (may_create) {
    const Fd parent(openat(opened.folder_.get(), "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!parent || fsync(parent.get()) != 0) return fail_errno("cannot archive in " + path);
  }
  return opened;
}

Result<> ArchiveFolder::keep(sql::Database& archive, const ArchiveLabel& label) const {
  ALLOT_ASSIGN(sql::Statement describe, archive.prepare("INSERT INTO archive VALUES (?, ?, ?, ?)"));
  ALLOT_TRY(describe.run({label.cluster, label.kind, to_ms(label.first), to_ms(label.last)}));
  ALLOT_TRY(archive.execute("COMMIT"));
  ALLOT_ASSIGN(const std::string image, sql::image_of(archive));

  const std::string name = fmt::format("{}_{}_archive_{}_{}", label.cluster, label.kind,
                                       format_iso_timestamp(label.first), format_iso_timestamp(label.last));
  const std::string draft = fmt::format(".{}.{:08x}.partial", name, std::random_device()());
  Result<> outcome = write_file(draft, image);
  if (outcome) outcome = publish(draft, name, image);
  unlinkat(folder_.get(), draft.c_str(), 0);
  if (outcome && fsync(folder_.get()) != 0) outcome = fail_errno("fsync");
  return outcome ? outcome : fail("cannot archive in {}: {}", path_, outcome.error().message);
}

Result<> ArchiveFolder::write_file(const std::string& name, std::string_view image) const {
  const Fd file(
      openat(folder_.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) return fail_errno("create");
  ALLOT_TRY(write_all(file.get(), image));
  return fsync(file.get()) == 0 ? Result<>() : fail_errno("fsync");
}

Result<> ArchiveFolder::publish(const std::string& draft, const std::string& name,
                                std::string_view image) const {
  for (int number = 1;; ++number) {
    const std::string numbered = number == 1 ? name : fmt::format("{}.{}", name, number);
    if (add_name(folder_.get(), draft, numbered)) return {};
    if (errno != EEXIST) return fail_errno(numbered);
    if (already_holds(numbered, image)) return {};
  }
}

bool ArchiveFolder::already_holds(const std::string& name, std::string_view image) const {
  const Fd file(openat(folder_.get(), name.c_str(), kReadFlags));
  struct stat status{};
  return file && fstat(file.get(), &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid() &&
         status.st_size == std::ssize(image) && read_all(file.get(), image.size()).value_or("") == image &&
         fsync(file.get()) == 0;
}

Result<sql::Database> read_archive(const std::string& path, const std::string& state_directory) {
  if (is_open_database(path, state_directory)) return fail("it is the controller's own database");
  ALLOT_ASSIGN(const std::string image, read_image(path));
  ALLOT_ASSIGN(sql::Database archive, sql::open_in_memory(image));
  const std::int64_t version = archive.integer("PRAGMA user_version").value_or(0);
  if (version > newest_history_version()) {
    return fail("it has schema version {}, and this release of Allot knows versions up to {}", version,
                newest_history_version());
  }
  if (const Result<> checked = check_and_migrate(archive); !checked) {
    const std::string& cause = checked.error().message;  // What precedes its colon names no real file.
    return fail("it is damaged{}", cause.substr(std::min(cause.find(':'), cause.size())));
  }
  return archive;
}

}  // namespace allot::store
