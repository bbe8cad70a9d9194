#pragma once

#include "base/result.h"
#include "filter.pb.h"
#include "filter/value.h"

// job_desc: a job's request, or the patch of an update, under Slurm's names.
namespace allot::filter {

struct Draft {
  pb::JobRequest& request;
  const pb::FilterCall::Subject& subject;
  pb::Submit* submit = nullptr;  // For the script and the environment. One of these two is there.
  pb::JobUpdate* update = nullptr;
  std::int64_t component = kNoValue;
  bool is_script_changed = false;
};

// Nil for a name that is not known, as in Slurm.
Value read_field(const Draft& draft, std::string_view name);

// To give a field the value that it has always succeeds. The error names the field.
Result<> write_field(Draft& draft, std::string_view name, const Value& value);

Words field_names();

}  // namespace allot::filter
