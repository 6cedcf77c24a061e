rengo_library(rengo_test_support PUBLIC rengo_play GTest::gtest GTest::gmock)
