// Datasets, and loading them in batches.
#pragma once

#include "taper/data/chunks.h"
#include "taper/data/datasets.h"
#include "taper/data/loader.h"
#include "taper/data/samplers.h"
#include "taper/data/transforms.h"
