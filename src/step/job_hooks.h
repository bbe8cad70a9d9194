#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "step.pb.h"
#include "step/enclosure.h"
#include "step/hook.h"

// What the order for an extern step means for the site's programs, and for logins. `enclosure` is the step's,
// and may be null.
namespace allot::step {

// What every program gets that runs for the job as root. The enclosure is the one that it runs in.
std::vector<std::string> job_hook_variables(const pb::StepOrder& order, const Enclosure* enclosure);

Hook prolog_of(const pb::StepOrder& order, const Enclosure* enclosure, const std::string& spool_path);

// `ending` is the control that ended the job.
Hook epilog_of(const pb::StepOrder& order, const Enclosure* enclosure, const std::string& spool_path,
               const pb::Control& ending);

// What a job cannot do without: its script, its agent's sockets and the commands.
std::vector<std::string> folders_needed_by(const pb::StepOrder& order, const std::string& spool_path);

Result<std::vector<std::string>> login_variables(const pb::StepOrder& order, const Enclosure* enclosure);

}  // namespace allot::step
