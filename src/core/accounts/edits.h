#pragma once

#include "core/accounts/order.h"

// What each verb does to each entity. An addition leaves alone what is already there, unless it is a
// declaration.
namespace allot::core {

Result<> add_clusters(Editing& editing, const Order& order);
Result<> modify_clusters(Editing& editing, const Order& order);
Result<> remove_clusters(Editing& editing, const Order& order);

Result<> add_accounts(Editing& editing, const Order& order);
Result<> modify_accounts(Editing& editing, const Order& order);
Result<> remove_accounts(Editing& editing, const Order& order);
Result<> clear_accounts(Editing& editing, const Order& order);  // Those that are on no cluster.

Result<> add_users(Editing& editing, const Order& order);
Result<> modify_users(Editing& editing, const Order& order);
Result<> remove_users(Editing& editing, const Order& order);
Result<> clear_users(Editing& editing, const Order& order);  // Likewise.

Result<> modify_associations(Editing& editing, const Order& order);

Result<> add_coordinators(Editing& editing, const Order& order);
Result<> remove_coordinators(Editing& editing, const Order& order);

Result<> add_qos(Editing& editing, const Order& order);
Result<> modify_qos(Editing& editing, const Order& order);
Result<> remove_qos(Editing& editing, const Order& order);
Result<> clear_qos(Editing& editing, const Order& order);

Result<> add_wckeys(Editing& editing, const Order& order);
Result<> remove_wckeys(Editing& editing, const Order& order);

Result<> add_pools(Editing& editing, const Order& order);
Result<> modify_pools(Editing& editing, const Order& order);
Result<> remove_pools(Editing& editing, const Order& order);  // With Clusters, only their shares.

// Pieces that one entity's edits lend to another's.
// Gives the cluster's shares of pools to its new name, or with none, gives them up.
void move_shares(Draft& draft, const std::string& cluster, const std::optional<std::string>& new_name);
pb::Qos fresh_qos(const std::string& name);
Result<> give_wckey(Editing& editing, const std::string& cluster, const std::string& user,
                    const std::string& name);
Result<> choose_wckey(Editing& editing, const std::string& cluster, const std::string& user,
                      const std::string& name);

// Once all the edits are made: takes each QOS that is gone out of every list, and checks what spans records.
Result<> settle(Editing& editing, bool is_load);

// Adds to the report and to the transactions.
void tell_revisions(Editing& editing, const std::vector<model::Revision>& revisions);
void tell_resets(Editing& editing);

}  // namespace allot::core
