#pragma once

#include <span>

#include "config/syntax.h"
#include "model/config.h"

// slurmdbd.conf. Its policy keys are honoured; the controller has no use for the rest.
namespace allot::config {

// Where slurm.conf names a database, this file alone decides what is private in history and the registry.
void read_database_conf(std::span<const Line> lines, model::Config& config, Findings& findings);

// For a file that is there and cannot be read.
void keep_database_private(model::PrivateData& data);

}  // namespace allot::config
