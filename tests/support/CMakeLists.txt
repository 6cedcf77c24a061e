rengo_library(rengo_test_support PUBLIC rengo_backend GTest::gtest GTest::gmock)
