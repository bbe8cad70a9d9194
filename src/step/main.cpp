// `allot-step`: runs a job's processes for allot-agent, and outlives it.

#include <sys/stat.h>

#include <cstdio>

#include "step/server.h"
#include "step/spool.h"

int main(int argc, char** argv) {
  using namespace allot;
  struct stat link{};
  if (argc != 3 || fstat(step::kAgentDescriptor, &link) != 0 || !S_ISSOCK(link.st_mode)) {
    std::fputs("allot-step is started by allot-agent, not by hand\n", stderr);
    return 2;
  }
  const Result<> served = step::serve(argv[1], argv[2], Fd(step::kAgentDescriptor));
  if (!served) std::fprintf(stderr, "allot-step: %s\n", served.error().message.c_str());
  return served ? 0 : 1;
}
