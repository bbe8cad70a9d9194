allot_library(allot_net allot_model allot_log OpenSSL::SSL Threads::Threads)
