find_package(CURL 7.87 REQUIRED)
find_package(OpenSSL REQUIRED)
rengo_library(rengo_protocol PUBLIC rengo_play PRIVATE CURL::libcurl OpenSSL::Crypto)
