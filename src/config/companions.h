#pragma once

#include "config/files.h"
#include "model/config.h"

namespace allot::config {

// Names those of Slurm's files that are beside slurm.conf and are not read.
void report_unread_files(const FileReader& reader, const model::Settings& settings, Findings& findings);

// Sorts the keys of a PowerAction line of slurm.conf, none of which is honoured.
void check_power_action(const Line& line, Findings& findings);

// Reads slurmdbd.conf, if it is there.
void read_database_file(FileReader& reader, model::Config& config, Findings& findings);

}  // namespace allot::config
