#pragma once

// Comes before every source under Emscripten, so that its libc++ takes the same code as libstdc++.

// std::jthread is still experimental there.
#define _LIBCPP_ENABLE_EXPERIMENTAL

#include <version>

// The iterators of arrays and string views are then pointers, as clang-tidy has us declare them.
#undef _LIBCPP_ABI_USE_WRAP_ITER_IN_STD_ARRAY
#undef _LIBCPP_ABI_USE_WRAP_ITER_IN_STD_STRING_VIEW
