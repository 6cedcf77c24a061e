rengo_library(rengo_trainer PUBLIC rengo_protocol)
add_subdirectory(torch)
