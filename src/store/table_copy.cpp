#include "store/table_copy.h"

#include <vector>

#include <absl/hash/hash.h>

#include "store/archive_access.h"
#include "store/postgres.h"

namespace allot::store {
namespace {

// Of a set of rows, in any order. It overlooks the ways in which the databases hold a value differently.
class RowsDigest {
 public:
  void add(std::span<const sql::Value> row) {
    std::size_t digest = 0;
    for (const sql::Value& value : row)
      digest = absl::HashOf(digest, std::visit([](auto held) { return of(held); }, value.held));
    sum_ += digest;
    ++rows_;
  }

  std::int64_t rows() const { return rows_; }
  bool operator==(const RowsDigest&) const = default;

 private:
  static std::size_t of(std::monostate /*null*/) { return 0; }
  static std::size_t of(std::int64_t number) { return of(static_cast<double>(number)); }
  static std::size_t of(double number) { return absl::HashOf(number); }
  static std::size_t of(std::string_view text) { return absl::HashOf(sql::fit_for_postgres(text)); }
  static std::size_t of(sql::Blob blob) { return absl::HashOf(blob.bytes); }

  std::size_t sum_ = 0;
  std::int64_t rows_ = 0;
};

Result<RowsDigest> visit_table(sql::Database& database, std::string_view table,
                               const std::function<Result<>(std::span<const sql::Value>)>& visit) {
  ALLOT_ASSIGN(sql::Statement select,
               database.prepare(fmt::format("SELECT * FROM {}", table), sql::Reading::in_parts));
  RowsDigest digest;
  std::vector<sql::Value> values;
  sql::Rows rows = select.query();
  while (rows.next()) {
    read_values(rows, 0, values);
    digest.add(values);
    ALLOT_TRY(visit(values));
  }
  ALLOT_TRY(rows.status());
  return digest;
}

}  // namespace

Result<std::int64_t> copy_table(sql::Database& source, sql::Database& target, std::string_view table) {
  ALLOT_TRY(target.execute(fmt::format("DELETE FROM {}", table)));
  std::optional<sql::Statement> insert;
  const auto copy_row = [&](std::span<const sql::Value> row) -> Result<> {
    if (!insert) {
      ALLOT_ASSIGN(insert, target.prepare(fmt::format("INSERT INTO {} VALUES ({})", table,
                                                      sql::placeholders(static_cast<int>(row.size())))));
    }
    return insert->run(row);
  };
  ALLOT_ASSIGN(const RowsDigest read, visit_table(source, table, copy_row));
  ALLOT_ASSIGN(const RowsDigest written, visit_table(target, table, [](auto /*row*/) { return Result<>(); }));
  if (written == read) return read.rows();
  return fail("the copy of {} differs from it: {} rows were read, and {} read back", table, read.rows(),
              written.rows());
}

}  // namespace allot::store
