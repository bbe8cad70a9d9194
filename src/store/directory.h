#pragma once

#include <cstdint>
#include <string>

#include "base/file.h"
#include "base/result.h"

// The folder that holds the databases.
namespace allot::store {

// Makes the folder, for its owner alone, and locks it for as long as the descriptor stays open.
Result<Fd> claim_directory(const std::string& directory);

// Makes an empty file of mode 0600 unless one is there. SQLite gives its side files the same mode.
Result<> create_private_file(const std::string& path);

bool has_room_for(const std::string& directory, std::int64_t bytes);

// Opening a database takes a little space, so some is set aside, if there is room, against a full disk.
void keep_reserve(const std::string& directory);

// Frees that space if the disk is full and any was set aside, and says whether it did.
bool spend_reserve(const std::string& directory);

}  // namespace allot::store
