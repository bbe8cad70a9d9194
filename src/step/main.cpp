// `allot-step`: runs a job's processes for allot-agent, and outlives it.

#include <sys/stat.h>

#include <cstdio>

#include "base/process.h"
#include "step/server.h"

int main(int argc, char** argv) {
  using namespace allot;
  struct stat link{};  // To the agent.
  if (argc != 3 || fstat(kPassedDescriptor, &link) != 0 || !S_ISSOCK(link.st_mode)) {
    std::fputs("allot-step is started by allot-agent, not by hand\n", stderr);
    return 2;
  }
  const Result<> served = step::serve(argv[1], argv[2], Fd(kPassedDescriptor));
  if (!served) std::fprintf(stderr, "allot-step: %s\n", served.error().message.c_str());
  return served ? 0 : 1;
}
