#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"

namespace allot::cli::follow {

// A file that a job may still be writing. It is opened anew for each look, which holds no descriptor and is
// what makes NFS show another machine's writes.
class GrowingFile {
 public:
  enum class Finding { absent, read, rewritten };

  explicit GrowingFile(std::string path) : path_(std::move(path)) {}

  // Passes on what has been added since the last look, or all of it if it has been written anew.
  Result<Finding> look(const std::function<void(std::string_view)>& take);

  std::optional<Time> last_written() const;

 private:
  bool still_has_tail(int descriptor) const;

  std::string path_;
  std::int64_t offset_ = 0;
  std::string tail_;  // The last bytes before the offset.
};

}  // namespace allot::cli::follow
