rengo_test(go_test rengo_go rapidcheck)
