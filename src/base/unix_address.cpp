#include "base/unix_address.h"

#include <fcntl.h>

namespace allot {

Result<UnixAddress> UnixAddress::of(const std::string& path) {
  UnixAddress made;
  std::string name = path;
  const std::size_t slash = path.rfind('/');
  if (name.size() >= sizeof made.address_.sun_path && slash != std::string::npos) {
    made.folder_.reset(open(path.substr(0, slash + 1).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!made.folder_) return fail_errno(path);
    name = fmt::format("/proc/self/fd/{}{}", made.folder_.get(), path.substr(slash));
  }
  if (name.size() >= sizeof made.address_.sun_path) return fail("{}: too long a name for a socket", path);
  name.copy(made.address_.sun_path, name.size());
  return made;
}

}  // namespace allot
