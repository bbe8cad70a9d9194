# Lua built as C++ raises its errors as exceptions, so they run the destructors of the frames that they cross.
find_path(LUA_INCLUDE_DIR lua.hpp PATH_SUFFIXES lua5.4 REQUIRED)
find_library(LUA_LIBRARY lua5.4-c++ REQUIRED)

allot_library(allot_filter allot_model allot_log Threads::Threads ${LUA_LIBRARY})
target_include_directories(allot_filter SYSTEM PRIVATE ${LUA_INCLUDE_DIR})
