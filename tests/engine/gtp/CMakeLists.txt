rengo_test(gtp_test rengo_gtp)
