find_package(Boost 1.81 REQUIRED)
rengo_library(rengo_server_http PUBLIC rengo_server_run PRIVATE Boost::headers)
