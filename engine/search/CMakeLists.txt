rengo_library(rengo_search PUBLIC rengo_go)
