rengo_test(client_test rengo_client)
add_subdirectory(cloud)
