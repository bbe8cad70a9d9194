allot_library(allot_cli_me allot_cli)
