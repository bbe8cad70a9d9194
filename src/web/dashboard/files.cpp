#include "web/dashboard/files.h"

// Defines `function`, which gives the file's bytes. The assembler reads them in, with a NUL after them.
#define ALLOT_EMBED(function, file)                                       \
  asm(".pushsection .rodata\n"                                            \
      "allot_" #function ": .incbin \"" ALLOT_WEB_FILES "/" file          \
      "\"\n"                                                              \
      ".byte 0\n"                                                         \
      ".popsection");                                                     \
  extern "C" [[gnu::visibility("hidden")]] const char allot_##function[]; \
  std::string_view function() { return allot_##function; }

namespace allot::web::dashboard {

ALLOT_EMBED(page_file, "index.html")
ALLOT_EMBED(script_file, "dashboard.js")
ALLOT_EMBED(style_file, "dashboard.css")
ALLOT_EMBED(icon_file, "icon.svg")

}  // namespace allot::web::dashboard
