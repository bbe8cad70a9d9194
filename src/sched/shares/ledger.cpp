#include "sched/shares/ledger.h"

namespace allot::sched {

Ledger::Spending Ledger::spending(Spender /*spender*/, std::string_view /*tres*/) const { return {}; }
double Ledger::fair_share(AssociationId /*association*/) const { return 0; }
double Ledger::effective_usage(AssociationId /*association*/) const { return 0; }

}  // namespace allot::sched
