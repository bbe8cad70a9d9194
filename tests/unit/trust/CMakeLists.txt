allot_test(trust_test allot_core allot_cert)
