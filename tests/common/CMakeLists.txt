rengo_test(common_test rengo_common)
