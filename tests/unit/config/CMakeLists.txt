allot_test(config_test allot_config)
