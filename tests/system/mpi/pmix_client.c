// Asks of a PMIx server what Open MPI does not, by default. It needs four ranks, and prints `RANK ok`.
// With the argument `join` it only says whether the server lets it in.
#include <pmix.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))

enum { kLargeBytes = 7 << 20 };  // Four of these are more than a frame holds.

static pmix_proc_t self;

static pmix_proc_t process(pmix_rank_t rank) {
  pmix_proc_t other = self;
  other.rank = rank;
  return other;
}

// Bytes that do not compress, and that differ from rank to rank.
static char* noise(pmix_rank_t rank, size_t size) {
  char* bytes = malloc(size);
  unsigned long long state = rank;
  for (size_t at = 0; at < size; ++at) bytes[at] = (char)((state = state * 6364136223846793005ULL + 1) >> 56);
  return bytes;
}

static void publish(const char* key, size_t size) {
  pmix_value_t value = {.type = PMIX_BYTE_OBJECT, .data.bo = {noise(self.rank, size), size}};
  CHECK(PMIx_Put(PMIX_GLOBAL, key, &value) == PMIX_SUCCESS);
  CHECK(PMIx_Commit() == PMIX_SUCCESS);
}

static pmix_info_t flag(const char* key, bool value) {
  pmix_info_t info = {0};
  PMIx_Info_load(&info, key, &value, PMIX_BOOL);
  return info;
}

static void fence(const pmix_proc_t* members, size_t count, bool collects) {
  const pmix_info_t collect = flag(PMIX_COLLECT_DATA, collects);
  CHECK(PMIx_Fence(members, count, &collect, 1) == PMIX_SUCCESS);
}

static void expect(pmix_rank_t rank, const char* key, size_t size, bool is_collected) {
  const pmix_proc_t other = process(rank);
  const pmix_info_t here = flag(PMIX_IMMEDIATE, is_collected);
  pmix_value_t* value = NULL;
  CHECK(PMIx_Get(&other, key, &here, 1, &value) == PMIX_SUCCESS);
  CHECK(value->data.bo.size == size && memcmp(value->data.bo.bytes, noise(rank, size), size) == 0);
}

static int try_to_join(void) {
  if (PMIx_Init(&self, NULL, 0) != PMIX_SUCCESS) return puts("refused") < 0;
  puts("joined");
  return PMIx_Finalize(NULL, 0) != PMIX_SUCCESS;
}

int main(int argc, char** argv) {
  if (argc > 1 && strcmp(argv[1], "join") == 0) return try_to_join();
  CHECK(PMIx_Init(&self, NULL, 0) == PMIX_SUCCESS);
  const pmix_rank_t across = (self.rank + 2) % 4;

  publish("fetched", 1 << 20);
  fence(NULL, 0, false);
  expect(across, "fetched", 1 << 20, false);

  const pmix_proc_t pair[] = {self, process(across)};
  publish("paired", 100);
  fence(pair, 2, true);
  expect(across, "paired", 100, true);
  CHECK(PMIx_Connect(pair, 2, NULL, 0) == PMIX_SUCCESS);

  publish("large", kLargeBytes);
  fence(NULL, 0, true);
  for (pmix_rank_t rank = 0; rank < 4; ++rank) expect(rank, "large", kLargeBytes, true);

  CHECK(PMIx_Disconnect(pair, 2, NULL, 0) == PMIX_SUCCESS);
  CHECK(PMIx_Finalize(NULL, 0) == PMIX_SUCCESS);
  printf("%u ok\n", self.rank);
  return 0;
}
