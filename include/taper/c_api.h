// The C API: load a model, run it, and read its results. It is valid C99 and C++.
//
// Later versions add functions and constants, and change none that are here. No exception passes
// through these functions, and any thread may call them.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "taper/api.h"

#ifdef __cplusplus
extern "C" {
#endif

// After a failure, taper_last_error says why.
typedef enum taper_status { TAPER_OK = 0, TAPER_FAILED = 1 } taper_status;

// One of the constants below, whose numbers are PyTorch's.
typedef int32_t taper_dtype;
enum {
  TAPER_UINT8 = 0,
  TAPER_INT8 = 1,
  TAPER_INT16 = 2,
  TAPER_INT32 = 3,
  TAPER_INT64 = 4,
  TAPER_FLOAT16 = 5,
  TAPER_FLOAT32 = 6,
  TAPER_FLOAT64 = 7,
  TAPER_COMPLEX64 = 9,
  TAPER_COMPLEX128 = 10,
  TAPER_BOOL = 11,  // one byte
  TAPER_BFLOAT16 = 15
};

// A view of contiguous elements, in row-major order. It owns nothing. A number has rank 0.
typedef struct taper_tensor {
  taper_dtype dtype;
  size_t rank;
  const int64_t* shape;  // may be null if `rank` is 0
  const void* data;      // may be null if `bytes` is 0
  size_t bytes;          // of `data`, which must be just what the shape and the dtype need
} taper_tensor;

typedef struct taper_model taper_model;
typedef struct taper_results taper_results;

// Such as "0.1.0".
TAPER_API const char* taper_version(void);

// The text of this thread's latest failure, or "". It lasts until the thread's next failure.
TAPER_API const char* taper_last_error(void);

// The most threads that one op uses, counting the caller. It holds for all models.
TAPER_API taper_status taper_set_num_threads(int threads);

// These read a .pt2, TorchScript or lite file, on which the model then no longer depends. A failure
// sets `*model` to null.
TAPER_API taper_status taper_load(const char* path, taper_model** model);
TAPER_API taper_status taper_load_from_memory(const void* data, size_t bytes, taper_model** model);

// No call of the model may be under way. Null is ignored.
TAPER_API void taper_free_model(taper_model* model);

// Calls `method`, or forward if that is null, and records no gradients. Inputs and results are the
// leaves of all tuples, lists and dicts, in order. The inputs are copied. A failure sets `*results`
// to null.
TAPER_API taper_status taper_run(const taper_model* model, const char* method,
                                 const taper_tensor* inputs, size_t input_count,
                                 taper_results** results);

TAPER_API taper_status taper_result_count(const taper_results* results, size_t* count);

// The view lasts until `results` is freed, which may be after its model. This fails for a result
// that is neither a tensor nor a number, such as None.
TAPER_API taper_status taper_result(const taper_results* results, size_t index,
                                    taper_tensor* tensor);

// Null is ignored.
TAPER_API void taper_free_results(taper_results* results);

#ifdef __cplusplus
}
#endif
