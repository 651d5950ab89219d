#pragma once

#define COLLSIM_SPREAD(...) __VA_ARGS__
#define COLLSIM_CONCATENATE_TOKENS(left, right) left##right
#define COLLSIM_CONCATENATE(left, right) COLLSIM_CONCATENATE_TOKENS(left, right)
/// `function`, or `function_c` where COLLSIM_SUFFIX is `_c`.
#define COLLSIM_VARIANT(function) COLLSIM_CONCATENATE(function, COLLSIM_SUFFIX)
