#pragma once

#include "config/files.h"
#include "model/config.h"

namespace allot::config {

// Names those of Slurm's files that are beside slurm.conf and are not read.
void report_unread_files(const FileReader& reader, Findings& findings);

// Sorts the keys of a PowerAction line of slurm.conf, none of which is honoured.
void check_power_action(const Line& line, Findings& findings);

// Of slurmdbd.conf only PrivateData is honoured. Where slurm.conf names a database, it alone decides whether
// history is private.
void read_database_conf(FileReader& reader, model::Settings& settings, Findings& findings);

}  // namespace allot::config
