#pragma once

#include "config/files.h"
#include "model/config.h"

namespace allot::config {

// Sorts the keys of the files beside slurm.conf of which nothing is honoured: cgroup.conf and allot.conf.
// Names Slurm's other files that are there and are not read.
void check_companions(FileReader& reader, Findings& findings);

// The same for a PowerAction line of slurm.conf.
void check_power_action(const Line& line, Findings& findings);

// Of slurmdbd.conf only PrivateData is honoured. Where slurm.conf names a database, it alone decides whether
// history is private.
void read_database_conf(FileReader& reader, model::Settings& settings, Findings& findings);

}  // namespace allot::config
