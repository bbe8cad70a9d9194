#pragma once

#include "base/result.h"
#include "cli/slurm/sshare/columns.h"

namespace allot::cli::sshare {

enum class Parsable { no, closed, open };

// NAME[%WIDTH],..., where any start of a name will do.
Result<std::vector<Column>> choose_columns(std::string_view format);

void print_table(std::span<const Column> chosen, std::span<const Line> lines, Parsable parsable,
                 bool heading);

// What --helpformat prints.
std::string list_fields();

}  // namespace allot::cli::sshare
