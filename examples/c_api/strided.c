// Calls tilesim's C API on views with strides and offsets, checks the results and prints the
// cycles.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tilesim.h>

typedef tilesimStatus SecondPhase(void*, uint64_t, tilesimOpExecutor*, tilesimStream);

static void require(bool condition, const char* otherwise) {
  if (condition) return;
  fprintf(stderr, "%s\n", otherwise);
  exit(EXIT_FAILURE);
}

static void check(tilesimStatus status) {
  require(status == TILESIM_SUCCESS, tilesimGetRecentErrMsg());
}

/// A view of `data`, which has `elements` in all.
static tilesimTensor* view(tilesimDataType type, void* data, int64_t elements, uint64_t rank,
                           const int64_t* shape, const int64_t* strides, int64_t offset) {
  tilesimTensor* tensor = tilesimCreateTensor(shape, rank, type, strides, offset, TILESIM_FORMAT_ND,
                                              &elements, 1, data);
  require(tensor != NULL, tilesimGetRecentErrMsg());
  return tensor;
}

static void run(const char* name, SecondPhase* second_phase, uint64_t size,
                tilesimOpExecutor* executor, tilesimStream stream) {
  void* workspace = NULL;
  check(tilesimMalloc(&workspace, size, TILESIM_MEM_MALLOC_HUGE_FIRST));
  check(second_phase(workspace, size, executor, stream));
  check(tilesimSynchronizeStream(stream));
  check(tilesimFree(workspace));

  tilesimCycles cycles;
  check(tilesimGetCycles(stream, &cycles));
  printf("%s: %llu cycles (compute %llu, traffic %llu, setup %llu)\n", name,
         (unsigned long long)cycles.total, (unsigned long long)cycles.compute,
         (unsigned long long)cycles.traffic, (unsigned long long)cycles.setup);
}

/// Takes the odd columns of a 2 x 6 matrix, with a scale for each row. The result is stored
/// transposed, and the mask in every other byte.
static void fake_quantize(tilesimStream stream) {
  float x[12] = {0, 0.6F, 0, -3.2F, 0, 9.4F, 0, 0.6F, 0, -3.2F, 0, 9.4F};
  float scales[2] = {0.5F, 2};
  int32_t zero_points[2] = {1, -1};
  float y[6] = {0};
  uint8_t inside[12] = {7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7};

  const int64_t shape[] = {2, 3};
  tilesimTensor* self = view(TILESIM_FLOAT, x, 12, 2, shape, (int64_t[]){6, 2}, 1);
  tilesimTensor* scale = view(TILESIM_FLOAT, scales, 2, 1, shape, NULL, 0);
  tilesimTensor* zero_point = view(TILESIM_INT32, zero_points, 2, 1, shape, NULL, 0);
  tilesimTensor* out = view(TILESIM_FLOAT, y, 6, 2, shape, (int64_t[]){1, 2}, 0);
  tilesimTensor* mask = view(TILESIM_BOOL, inside, 12, 2, shape, (int64_t[]){6, 2}, 0);

  uint64_t size = 0;
  tilesimOpExecutor* executor = NULL;
  check(tilesimFakeQuantPerChannelAffineCachemaskGetWorkspaceSize(self, scale, zero_point, 0, -4, 7,
                                                                  out, mask, &size, &executor));
  run("fake quantization", tilesimFakeQuantPerChannelAffineCachemask, size, executor, stream);

  const float expected[6] = {0.5F, 0, -2.5F, -4, 3, 10};
  for (int i = 0; i < 6; ++i) require(y[i] == expected[i], "the result is wrong");
  const uint8_t expected_mask[12] = {1, 7, 0, 7, 0, 7, 1, 7, 1, 7, 1, 7};
  require(memcmp(inside, expected_mask, sizeof inside) == 0, "the mask is wrong");

  tilesimTensor* tensors[] = {self, scale, zero_point, out, mask};
  for (int i = 0; i < 5; ++i) check(tilesimDestroyTensor(tensors[i]));
}

/// Adds up each row of a quantized matrix, from the last row to the first.
static void sum_rows(const char* name, tilesimStream stream) {
  int8_t codes[6] = {6, 7, 8, 1, 2, 3};
  float sums[2] = {0};
  tilesimTensor* self = view(TILESIM_INT8, codes, 6, 2, (int64_t[]){2, 3}, (int64_t[]){-3, 1}, 3);
  tilesimTensor* out = view(TILESIM_FLOAT, sums, 2, 1, (int64_t[]){2}, NULL, 0);
  const tilesimQuantization halves = {1, (float[]){0.5F}, (int64_t[]){5}, 0};
  check(tilesimSetQuantization(self, &halves));
  tilesimIntArray* dim = tilesimCreateIntArray((int64_t[]){-1}, 1);

  uint64_t size = 0;
  tilesimOpExecutor* executor = NULL;
  check(tilesimReduceSumGetWorkspaceSize(self, dim, false, TILESIM_FLOAT, out, &size, &executor));
  run(name, tilesimReduceSum, size, executor, stream);
  require(sums[0] == -4.5F && sums[1] == 3, "the sums are wrong");

  check(tilesimDestroyIntArray(dim));
  check(tilesimDestroyTensor(self));
  check(tilesimDestroyTensor(out));
}

int main(void) {
  tilesimStream stream = NULL;
  check(tilesimCreateStream(&stream));
  fake_quantize(stream);
  sum_rows("sum", stream);

  const char* slow[] = {"memory.latency=200"};
  check(tilesimSetMachine("default", slow, 1));
  sum_rows("sum with a slow memory", stream);
  check(tilesimDestroyStream(stream));
  return EXIT_SUCCESS;
}
