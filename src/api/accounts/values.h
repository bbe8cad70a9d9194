#pragma once

#include "api/accounts/forms.h"

// Slurm's JSON values as sacctmgr spells them. Each is a Setter::Convert.
namespace allot::api::accounts::spell {

using Spelling = Result<std::optional<std::string>>;

Spelling as_it_is(const In& value);
Spelling unless_blank(const In& value);
Spelling or_cleared(const In& value);  // Blank or infinite clears it.
Spelling factor(const In& value);
Spelling seconds(const In& value);
Spelling limit(const In& value);  // A number, or a list of TRES.
Spelling shares(const In& value);
Spelling level(const In& value);
Spelling qos_flags(const In& value);
Spelling preempt_mode(const In& value);
Spelling one_name(const In& value);    // Of the record to change, which a list or a slip must not widen.
Spelling not_needed(const In& value);  // For what is only ever told: an id, say.

}  // namespace allot::api::accounts::spell
