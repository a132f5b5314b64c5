// Uses the C API from C99. It runs in the folder tests/, where its models are.
#include "taper/c_api.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) check(condition, #condition, __LINE__)
#define CHECK_FAILS(call, text) CHECK((call) == TAPER_FAILED && strstr(taper_last_error(), text))

enum { kThreads = 4 };
static const int64_t kPair[] = {2};
static const float kOnes[] = {1, 1};
static const taper_tensor kInput = {TAPER_FLOAT32, 1, kPair, kOnes, sizeof kOnes};

static taper_model* values;

static void check(int holds, const char* condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: expected %s\nlast error: %s\n", line, condition, taper_last_error());
  exit(1);
}

static taper_model* load(const char* path) {
  taper_model* model = NULL;
  CHECK(taper_load(path, &model) == TAPER_OK);
  return model;
}

static taper_results* run(const taper_model* model, const char* method, const taper_tensor* inputs,
                          size_t count) {
  taper_results* results = NULL;
  CHECK(taper_run(model, method, inputs, count, &results) == TAPER_OK);
  return results;
}

static int result_is(const taper_results* results, size_t index, taper_tensor expected) {
  taper_tensor got;
  return taper_result(results, index, &got) == TAPER_OK && got.dtype == expected.dtype &&
         got.rank == expected.rank && got.bytes == expected.bytes &&
         (got.rank == 0 || memcmp(got.shape, expected.shape, got.rank * sizeof(int64_t)) == 0) &&
         (got.bytes == 0 || memcmp(got.data, expected.data, got.bytes) == 0);
}

static int gives(const char* method, taper_tensor input, taper_tensor expected) {
  taper_results* results = run(values, method, &input, 1);
  const int matches = result_is(results, 0, expected);
  taper_free_results(results);
  return matches;
}

static void test_results_outlast_a_model_from_memory(void) {
  static char bytes[1 << 16];
  FILE* file = fopen("formats/tally.pt", "rb");
  CHECK(file != NULL);
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  taper_model* model = values;
  CHECK_FAILS(taper_load_from_memory(bytes, size / 2, &model), "cannot load");
  CHECK(model == NULL);
  CHECK_FAILS(taper_load_from_memory(bytes, 0, &model), "cannot load");
  CHECK(taper_load_from_memory(bytes, size, &model) == TAPER_OK);
  memset(bytes, 0, size);
  taper_results* results = run(model, NULL, &kInput, 1);
  taper_free_model(model);
  const float sums[] = {3, 7};
  CHECK(result_is(results, 0, (taper_tensor){TAPER_FLOAT32, 1, kPair, sums, sizeof sums}));
  taper_free_results(results);
}

static void test_an_exported_model_is_flat_and_leaves_its_inputs(void) {
  const int64_t wide[] = {2, 3}, square[] = {2, 2}, flat[] = {6}, step = 2;
  const float pixels[] = {1, 1, 1, 2, 2, 2}, scaled[] = {1, 2, 3, 8, 10, 12};
  float total[] = {1, 2, 3, 4};
  const taper_tensor inputs[] = {{TAPER_FLOAT32, 2, wide, pixels, sizeof pixels},
                                 {TAPER_FLOAT32, 2, square, total, sizeof total},
                                 {TAPER_FLOAT32, 2, square, pixels, sizeof total},
                                 {TAPER_INT64, 0, NULL, &step, sizeof step}};
  taper_model* model = load("formats/counter.pt2");
  taper_results* results = run(model, "forward", inputs, 4);
  CHECK(result_is(results, 0, (taper_tensor){TAPER_FLOAT32, 1, flat, scaled, sizeof scaled}));
  CHECK(result_is(results, 3, inputs[3]));
  CHECK(total[0] == 1);
  taper_free_results(results);
  taper_free_model(model);
}

static void test_every_dtype(void) {
  const struct {
    taper_dtype dtype;
    size_t bytes;
  } types[] = {{TAPER_UINT8, 1},     {TAPER_INT8, 1},        {TAPER_INT16, 2},   {TAPER_INT32, 4},
               {TAPER_INT64, 8},     {TAPER_FLOAT16, 2},     {TAPER_FLOAT32, 4}, {TAPER_FLOAT64, 8},
               {TAPER_COMPLEX64, 8}, {TAPER_COMPLEX128, 16}, {TAPER_BFLOAT16, 2}};
  const char* text = "the elements need not be aligned in any way";
  for (size_t i = 0; i < sizeof types / sizeof types[0]; ++i) {
    const taper_tensor input = {types[i].dtype, 1, kPair, text + 1, 2 * types[i].bytes};
    CHECK(gives(NULL, input, input));
  }
  CHECK(gives(NULL, (taper_tensor){TAPER_BOOL, 1, kPair, "\0\7", 2},
              (taper_tensor){TAPER_BOOL, 1, kPair, "\0\1", 2}));
}

static void test_shapes(void) {
  const int64_t wide[] = {2, 3}, tall[] = {3, 2}, hollow[] = {2, 0};
  CHECK(gives("transposed", (taper_tensor){TAPER_UINT8, 2, wide, "abcdef", 6},
              (taper_tensor){TAPER_UINT8, 2, tall, "adbecf", 6}));
  const taper_tensor nothing = {TAPER_FLOAT32, 2, hollow, NULL, 0};
  CHECK(gives(NULL, nothing, nothing));
}

static void test_numbers(void) {
  const int64_t count = (1LL << 53) + 2, next = count + 1;
  const double scale = 0.1, doubled = 0.2;
  const taper_tensor inputs[] = {{TAPER_INT64, 0, NULL, &count, 8},
                                 {TAPER_FLOAT64, 0, NULL, &scale, 8},
                                 {TAPER_BOOL, 0, NULL, "\0", 1}};
  taper_results* results = run(values, "numbers", inputs, 3);
  size_t size = 0;
  CHECK(taper_result_count(results, &size) == TAPER_OK && size == 4);
  CHECK(result_is(results, 0, (taper_tensor){TAPER_INT64, 0, NULL, &next, 8}));
  CHECK(result_is(results, 2, (taper_tensor){TAPER_FLOAT64, 0, NULL, &doubled, 8}));
  CHECK(result_is(results, 3, (taper_tensor){TAPER_BOOL, 0, NULL, "\1", 1}));
  taper_tensor tensor;
  CHECK_FAILS(taper_result(results, 1, &tensor), "as result 1, got None");
  CHECK_FAILS(taper_result(results, 4, &tensor), "expected an index below 4, got 4");
  CHECK_FAILS(taper_result(results, 0, NULL), "null");
  CHECK_FAILS(taper_result_count(results, NULL), "null");
  taper_free_results(results);
}

static void test_no_gradients_are_recorded(void) {
  CHECK(gives("records", kInput, (taper_tensor){TAPER_BOOL, 0, NULL, "\0", 1}));
}

static void test_bad_inputs(void) {
  const int64_t negative[] = {-2}, huge[] = {1LL << 62, 4};
  const struct {
    taper_tensor input;
    const char* error;
  } cases[] = {
      {{8, 1, kPair, kOnes, 8}, "input 0: expected a dtype such as TAPER_FLOAT32, got 8"},
      {{256 + TAPER_FLOAT32, 1, kPair, kOnes, 8}, "got 262"},
      {{TAPER_FLOAT32, 1, NULL, kOnes, 8}, "expected a shape, got a null pointer"},
      {{TAPER_FLOAT32, 1, kPair, NULL, 8}, "expected data, got a null pointer"},
      {{TAPER_FLOAT32, 1, kPair, kOnes, 2}, "expected 8 bytes for its shape in float32, got 2"},
      {{TAPER_FLOAT32, 1, negative, kOnes, 8}, "got -2"},
      {{TAPER_FLOAT32, 2, huge, kOnes, 0}, "overflows"},
  };
  taper_results* results = NULL;
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; ++i) {
    CHECK_FAILS(taper_run(values, NULL, &cases[i].input, 1, &results), cases[i].error);
  }
  CHECK_FAILS(taper_run(values, "absent", &kInput, 1, &results), "absent");
  CHECK_FAILS(taper_run(values, NULL, NULL, 0, &results), "taper_run: ");
}

static void test_bad_arguments(void) {
  taper_model* model = NULL;
  taper_results* results = NULL;
  taper_tensor tensor;
  size_t count = 0;
  CHECK_FAILS(taper_load("absent.pt2", &model), "absent.pt2");
  CHECK_FAILS(taper_load(NULL, &model), "expected a path");
  CHECK_FAILS(taper_load("formats/tally.pt", NULL), "expected a place");
  CHECK_FAILS(taper_load_from_memory(NULL, 1, &model), "expected a model's bytes");
  CHECK_FAILS(taper_load_from_memory("", 0, NULL), "expected a place");
  CHECK_FAILS(taper_run(NULL, NULL, &kInput, 1, &results), "expected a model");
  CHECK_FAILS(taper_run(values, NULL, NULL, 1, &results), "expected inputs");
  CHECK_FAILS(taper_run(values, NULL, &kInput, 1, NULL), "expected a place");
  CHECK_FAILS(taper_result_count(NULL, &count), "expected results");
  CHECK_FAILS(taper_result(NULL, 0, &tensor), "expected results");
  CHECK_FAILS(taper_set_num_threads(0), "got 0");
  taper_free_model(NULL);
  taper_free_results(NULL);
}

static void* call_and_fail(void* name) {
  CHECK(strcmp(taper_last_error(), "") == 0);
  taper_model* model = NULL;
  CHECK(taper_load(name, &model) == TAPER_FAILED);
  const taper_tensor input = {TAPER_UINT8, 1, kPair, name, 2};
  for (int i = 0; i < 200; ++i) CHECK(gives("flattened", input, input));
  CHECK(strstr(taper_last_error(), name) != NULL);
  return NULL;
}

static void test_threads_share_a_model_and_no_errors(void) {
  char names[kThreads][8] = {"0.pt2", "1.pt2", "2.pt2", "3.pt2"};
  pthread_t threads[kThreads];
  CHECK_FAILS(taper_set_num_threads(-1), "got -1");
  for (int i = 0; i < kThreads; ++i) {
    CHECK(pthread_create(&threads[i], NULL, call_and_fail, names[i]) == 0);
  }
  for (int i = 0; i < kThreads; ++i) pthread_join(threads[i], NULL);
  CHECK(strstr(taper_last_error(), "got -1") != NULL);
}

int main(void) {
  CHECK(strcmp(taper_version(), EXPECTED_VERSION) == 0);
  CHECK(taper_set_num_threads(2) == TAPER_OK);
  values = load("bindings/values.ptl");
  test_results_outlast_a_model_from_memory();
  test_an_exported_model_is_flat_and_leaves_its_inputs();
  test_every_dtype();
  test_shapes();
  test_numbers();
  test_no_gradients_are_recorded();
  test_bad_inputs();
  test_bad_arguments();
  test_threads_share_a_model_and_no_errors();
  taper_free_model(values);
  return 0;
}
