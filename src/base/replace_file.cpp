#include "base/replace_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "base/file.h"

namespace allot {

Result<> replace_file(const std::string& path, std::string_view content, mode_t mode) {
  std::string draft = path + ".XXXXXX";
  const Fd file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return fail_errno(path);
  if (write_all(file.get(), content) && fchmod(file.get(), mode) == 0 &&
      std::rename(draft.c_str(), path.c_str()) == 0) {
    return {};
  }
  const Failed failure = fail_errno(path);
  unlink(draft.c_str());
  return failure;
}

}  // namespace allot
