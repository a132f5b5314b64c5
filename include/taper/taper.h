// The whole public API.
#pragma once

#include "taper/error.h"
#include "taper/ivalue.h"
#include "taper/module.h"
#include "taper/npy.h"
#include "taper/ops/attention.h"
#include "taper/ops/convolution.h"
#include "taper/ops/embedding.h"
#include "taper/ops/joins.h"
#include "taper/ops/literals.h"
#include "taper/ops/norms.h"
#include "taper/ops/padding.h"
#include "taper/ops/pooling.h"
#include "taper/ops/random.h"
#include "taper/ops/resampling.h"
#include "taper/runtime.h"
#include "taper/tensor.h"
