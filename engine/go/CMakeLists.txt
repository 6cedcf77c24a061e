rengo_library(rengo_go PUBLIC rengo_common)
