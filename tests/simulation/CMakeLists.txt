rengo_test(simulation_test rengo_client_state rengo_server_run SQLite::SQLite3)
target_compile_options(simulation_test PRIVATE -O1)
# See system_calls.cpp.
target_link_options(simulation_test PRIVATE LINKER:--wrap=RAND_bytes LINKER:--wrap=fsync)
