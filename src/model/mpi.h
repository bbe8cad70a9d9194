#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

// The values of --mpi and MpiDefault.
namespace allot::model {

struct MpiKind {
  std::string_view name;
  std::string_view aliases;    // Separated by commas.
  std::string_view server;     // A program beside allot-step. Empty: there is none.
  bool gives_sockets = false;  // Each task gets a socket to the server.
};

inline constexpr MpiKind kMpiKinds[] = {
    {.name = "none"},
    {.name = "pmi2", .server = "allot-pmi", .gives_sockets = true},
    // libpmix agrees on a version with each client, so one server stands for all of these.
    {.name = "pmix", .aliases = "pmix_v2,pmix_v3,pmix_v4,pmix_v5", .server = "allot-pmix"},
};

// By name or alias, with or without `mpi/` before it. An empty name is `none`.
Result<MpiKind> find_mpi_kind(std::string_view name);

// What --mpi=list prints.
std::string list_mpi_kinds();

}  // namespace allot::model
