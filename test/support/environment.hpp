#pragma once

#include <doctest/doctest.h>

/// A case that needs a process of its own, because the library reads `setting`, which is
/// "NAME=value", only once. CMake finds these, and runs each with that variable set.
#define TEST_CASE_WITH_ENVIRONMENT(setting) TEST_CASE("with " setting* doctest::skip())
