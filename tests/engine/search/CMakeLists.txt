rengo_test(search_test rengo_search)
