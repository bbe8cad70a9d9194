allot_library(allot_cert allot_net)

allot_program(allot-cert allot_cert allot_cli_cert)
