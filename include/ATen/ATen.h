// libtorch's `at` and `c10` namespaces, as other names for `taper`.
#pragma once

#include "taper/messages.h"
#include "taper/taper.h"

namespace c10 {

using namespace taper;

using std::make_optional;
using std::nullopt;
using std::optional;
using std::string_view;
template <class T>
using intrusive_ptr = std::shared_ptr<T>;

using AnyType = ElementType;
using BoolType = ElementType;
using FloatType = ElementType;
using IntType = ElementType;
using StringType = ElementType;
using TensorType = ElementType;

}  // namespace c10

namespace at {
using namespace c10;
}

#define TORCH_CHECK(...) TAPER_CHECK_FIRST(#__VA_ARGS__, __VA_ARGS__, "")
#define TORCH_INTERNAL_ASSERT TORCH_CHECK
