allot_test(api_test allot_api)
