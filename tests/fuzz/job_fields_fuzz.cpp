// Each line of the input is NAME=VALUE, as job_submit.lua might assign it to job_desc.

#include "base/text.h"
#include "filter/job_fields.h"
#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  pb::Submit submit;
  submit.set_script("#!/bin/sh\n");
  const pb::FilterCall::Subject subject;
  filter::Draft draft{*submit.mutable_request(), subject, &submit};
  for (const std::string_view line : split(fuzz::as_text(data, size), '\n')) {
    const std::string_view name = line.substr(0, line.find('='));
    const filter::Value before = filter::read_field(draft, name);
    const filter::Value value = name == line ? filter::Value{} : std::string(line.substr(name.size() + 1));
    if (!filter::write_field(draft, name, value)) ALLOT_ASSERT(filter::read_field(draft, name) == before);
  }
  return 0;
}
