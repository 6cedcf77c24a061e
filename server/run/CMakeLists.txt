find_package(OpenSSL REQUIRED)
rengo_library(rengo_server_run
  PUBLIC rengo_server_store rengo_server_shards PRIVATE rengo_backend_cpu OpenSSL::Crypto)
