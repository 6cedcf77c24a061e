rengo_library(rengo_network PUBLIC rengo_go)
