find_package(CURL REQUIRED)
rengo_library(rengo_protocol PUBLIC rengo_play PRIVATE CURL::libcurl)
