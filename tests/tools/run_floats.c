// Usage: run_floats MODEL < INPUT > RESULT. Runs a model of 224x224 pictures through the C API, on
// raw float32. For tests/python/test_mobile_builds.py, where the shared library exports nothing
// else.
#include <stdio.h>
#include <taper/c_api.h>

int main(int count, char** arguments) {
  static float pixels[3 * 224 * 224];
  if (count != 2 || fread(pixels, sizeof pixels, 1, stdin) != 1) return 2;
  const int64_t shape[] = {1, 3, 224, 224};
  const taper_tensor input = {TAPER_FLOAT32, 4, shape, pixels, sizeof pixels};
  taper_model* model = NULL;
  taper_results* results = NULL;
  taper_tensor scores;
  if (taper_load(arguments[1], &model) || taper_run(model, NULL, &input, 1, &results) ||
      taper_result(results, 0, &scores)) {
    (void)fputs(taper_last_error(), stderr);
    return 1;
  }
  const size_t written = fwrite(scores.data, scores.bytes, 1, stdout);
  taper_free_results(results);
  taper_free_model(model);
  return written == 1 ? 0 : 2;
}
