allot_library(allot_cert allot_model OpenSSL::Crypto)

allot_program(allot-cert allot_cert)
