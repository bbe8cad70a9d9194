allot_test(net_test allot_net allot_cert)
