#include "base/text.h"
#include "base/timestamp.h"
#include "cli/slurm/sacctmgr/listings.h"
#include "cli/slurm/sacctmgr/table.h"

namespace allot::cli::sacctmgr {
namespace {

using pb::Transaction;

constexpr Column<Transaction> kTransactionColumns[] = {
    {"Acc.ounts", "Accounts", 10, [](const Transaction& each) { return join(each.accounts()); }},
    {"Acti.on", "Action", 20, [](const Transaction& each) { return each.action(); }},
    {"Acto.r", "Actor", 10, [](const Transaction& each) { return each.actor(); }},
    {"Cl.usters", "Clusters", 10, [](const Transaction& each) { return join(each.clusters()); }},
    {"ID", "ID", 6, [](const Transaction& each) { return std::to_string(each.key()); }},
    {"In.fo", "Info", 20, [](const Transaction& each) { return each.info(); }},
    {"T.imeStamp", "Time", 19,
     [](const Transaction& each) { return format_timestamp(from_ms(each.time_ms())); }},
    {"U.sers", "Users", 10, [](const Transaction& each) { return join(each.users()); }},
    {"W.here", "Where", 20, [](const Transaction& each) { return each.where(); }},
};

struct TransactionList {
  std::string_view spellings;
  std::string* (pb::TransactionQuery::*add)();
};

constexpr TransactionList kTransactionLists[] = {
    {"Acc.ounts", &pb::TransactionQuery::add_accounts}, {"Acti.ons", &pb::TransactionQuery::add_actions},
    {"Acto.rs", &pb::TransactionQuery::add_actors},     {"Cl.usters", &pb::TransactionQuery::add_clusters},
    {"U.sers", &pb::TransactionQuery::add_users},
};

Result<> narrow_transactions(pb::TransactionQuery& query, const pb::Setting& setting) {
  const model::Term term{.key = setting.key(), .value = setting.value()};
  for (const auto& [spellings, add] : kTransactionLists) {
    if (!model::spells(spellings, term.key)) continue;
    for (const std::string_view item : split_list(term.value)) *(query.*add)() = item;
    return {};
  }
  if (model::spells("S.tart|E.nd", term.key)) {
    const auto time = parse_timestamp(term.value, wall_clock(), Leaning::past);
    if (!time) return model::refuse_value(term, "a time such as 2037-03-04T05:06 or now-1day");
    model::spells("S.tart", term.key) ? query.set_from_ms(to_ms(*time)) : query.set_until_ms(to_ms(*time));
    return {};
  }
  if (!model::spells("ID.s|Txn", term.key)) return fail("Unknown condition: {}={}", term.key, term.value);
  for (const std::string_view item : split_list(term.value)) {
    const auto key = parse_number<std::uint64_t>(item);
    if (!key) return fail("Unknown condition: {}", item);
    query.add_keys(*key);
  }
  return {};
}

}  // namespace

Result<> show_transactions(Session& session, Arguments words) {
  const Listing listing = read_listing(pb::ENTITY_ASSOCIATION, words);
  const bool joins = listing.has(Switch::with_associations) || session.modes.with_associations;
  const std::string format =
      format_or(listing, fmt::format("Time,Action,Actor,Where,Info{}", joins ? ",User,Account,Cluster" : ""));
  pb::Request request;
  pb::TransactionQuery& query = *request.mutable_transaction_query();
  for (const pb::Setting& setting : listing.query.where()) ALLOT_TRY(narrow_transactions(query, setting));
  std::vector<Transaction> transactions;
  for (bool has_more = true; has_more;) {
    ALLOT_ASSIGN(pb::Reply reply, session.ask(request));
    for (Transaction& each : *reply.mutable_transaction_page()->mutable_transactions())
      transactions.push_back(std::move(each));
    has_more = reply.transaction_page().has_cursor();
    query.set_cursor(reply.transaction_page().cursor());
  }
  return print_table<Transaction>(session, format, kTransactionColumns, transactions);
}

}  // namespace allot::cli::sacctmgr
