#pragma once

#include <string_view>

// What the build made of `web/`.
namespace allot::web::dashboard {

std::string_view page_file();
std::string_view script_file();
std::string_view style_file();
std::string_view icon_file();

}  // namespace allot::web::dashboard
