rengo_library(rengo_backend PUBLIC rengo_network)
add_subdirectory(cpu)
