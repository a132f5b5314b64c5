// Tensors and their ops, under libtorch's names.
#pragma once

#if __cplusplus < 201703L
#error "taper needs C++17 or later; compile with -std=c++17"
#endif

// Programs count on getting these with libtorch's headers.
#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <cassert>
#include <cctype>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cmath>
#include <complex>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <deque>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <iterator>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <queue>
#include <set>
#include <sstream>
#include <stack>
#include <thread>
#include <typeindex>
#include <typeinfo>
#include <unordered_map>
#include <unordered_set>

#include "ATen/Dispatch.h"
#include "c10/macros/Macros.h"
#include "c10/namespaces.h"
#include "c10/util/Exception.h"
#include "taper/autograd.h"
#include "taper/console.h"
#include "taper/context.h"
#include "taper/irange.h"
#include "taper/ops.h"
#include "taper/threads.h"
