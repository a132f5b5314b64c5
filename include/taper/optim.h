// Optimizers, and schedules for their learning rates.
#pragma once

#include "taper/optim/first_order.h"
#include "taper/optim/lbfgs.h"
#include "taper/optim/optimizer.h"
#include "taper/optim/schedulers.h"
#include "taper/optim/serialize.h"
