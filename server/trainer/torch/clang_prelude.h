#pragma once

// For clang-tidy alone. libtorch 1.13 uses a std::vector of a type that is not yet complete, which
// Clang rejects once the vector's members are constexpr, as they are in C++20.
#pragma clang system_header

#include <memory>
#include <string>

#pragma push_macro("_GLIBCXX20_CONSTEXPR")
#undef _GLIBCXX20_CONSTEXPR
#define _GLIBCXX20_CONSTEXPR
#define __fill_a1 __fill_a1_bits  // the one helper that is declared earlier, as constexpr
#include <vector>
#undef __fill_a1
#pragma pop_macro("_GLIBCXX20_CONSTEXPR")
