// Each three bytes of the input damage an archive: a place, and what to put there. It is read or refused.

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "fuzz.h"
#include "store/archive_file.h"
#include "store/sqlite.h"

namespace {

std::string sound_archive() {
  auto archive = allot::store::begin_archive().value();
  ALLOT_ASSERT(archive.execute("INSERT INTO archive VALUES ('lab', 'job', 0, 0); COMMIT;"));
  return allot::store::sql::image_of(archive).value();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  static const std::string sound = sound_archive();
  std::string image = sound;
  for (std::size_t at = 0; at + 3 <= size; at += 3)
    image[(data[at] * std::size_t{256} + data[at + 1]) % image.size()] = static_cast<char>(data[at + 2]);
  std::string path = std::filesystem::temp_directory_path() / "allot-fuzz-XXXXXX";
  ALLOT_ASSERT(write_all(Fd(mkstemp(path.data())).get(), image));
  const auto archive = store::read_archive(path, "/nonexistent");
  unlink(path.c_str());
  ALLOT_ASSERT(archive || image != sound);
  return 0;
}
