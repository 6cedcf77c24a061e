rengo_library(rengo_gtp PUBLIC rengo_play)
