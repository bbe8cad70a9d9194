#pragma once

#include <memory>
#include <string>

#include "base/ids.h"
#include "base/result.h"
#include "base/time.h"
#include "client.pb.h"
#include "store/location.h"
#include "work.pb.h"

// Job history: SQL tables that follow the commit log by a cursor. Each object here has its own database
// connections, so each may be used on its own thread beside the CommitLog's.
namespace allot::store {

class HistoryWriter {
 public:
  // The CommitLog at `location` must have been opened first.
  static Result<std::unique_ptr<HistoryWriter>> open(const Location& location);
  virtual ~HistoryWriter() = default;

  // Takes in a bounded run of the commits past the cursor, durably and in one transaction, and returns the
  // new cursor. It may be called again after a failure.
  virtual Result<CommitNumber> advance() = 0;
};

class HistoryReader {
 public:
  // The HistoryWriter at `location` must have been opened first.
  static Result<std::unique_ptr<HistoryReader>> open(const Location& location);
  virtual ~HistoryReader() = default;

  // One bounded page, in one short transaction; it may be empty although more follows. Jobs come in no
  // useful order, and one that changes between pages may come again. The window runs from the epoch to `now`
  // unless the query says otherwise. A job whose steps do not fit comes again, with those that follow.
  // The caller removes the fields that the asker may not see.
  virtual Result<pb::JobPage> query(const pb::HistoryQuery& query, Time now) = 0;

  // One bounded page of each. The attempts that have not ended count in a report up to `now`.
  virtual Result<pb::TransactionPage> transactions(const pb::TransactionQuery& query) = 0;
  virtual Result<pb::UsageReport> report(const pb::UsageQuery& query, Time now) = 0;

  // It takes time in proportion to the attempts of its period.
  virtual Result<pb::WorkReport> work_report(const pb::WorkQuery& query, Time now) = 0;
};

}  // namespace allot::store
