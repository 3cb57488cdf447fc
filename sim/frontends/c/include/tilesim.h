// tilesim's C API, in C99. An operator is called in two phases: the first checks its arguments and
// compiles, and the second simulates. Any thread may call any function. See docs/c-api.md.

#ifndef TILESIM_H
#define TILESIM_H

// NOLINTBEGIN(modernize-*,performance-enum-size,readability-identifier-naming): this is C

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TILESIM_ANY_INT : int  // as in C, so that a stray value can be refused
extern "C" {
#else
#define TILESIM_ANY_INT
#endif

// ---- Status

typedef int32_t tilesimStatus;
typedef tilesimStatus tilesimError;

#define TILESIM_SUCCESS 0
#define TILESIM_ERR_PARAM_NULLPTR 161001
#define TILESIM_ERR_PARAM_INVALID 161002
/// The simulated program faulted, or the host ran out of memory.
#define TILESIM_ERR_RUNTIME_ERROR 361001
/// A bug in tilesim.
#define TILESIM_ERR_INNER 561000

/// Why this thread's last failed call failed, or "". The next failure overwrites it.
const char* tilesimGetRecentErrMsg(void);

// ---- The machine

/// These four only check their arguments: `configPath` is null or empty, and the device is 0.
tilesimError tilesimInit(const char* configPath);
tilesimError tilesimFinalize(void);
tilesimError tilesimSetDevice(int32_t deviceId);
tilesimError tilesimResetDevice(int32_t deviceId);

/// Chooses the machine of every later first phase in the process: a preset or a TOML file (null
/// for the default), and then `count` settings, each as "KEY=VALUE".
tilesimError tilesimSetMachine(const char* config, const char* const* settings, uint64_t count);

// ---- Streams. A null one is the calling thread's own.

typedef void* tilesimStream;

/// The three parts add up to `total`.
typedef struct tilesimCycles {
  uint64_t total;
  uint64_t compute;
  uint64_t traffic;
  uint64_t setup;
} tilesimCycles;

tilesimError tilesimCreateStream(tilesimStream* stream);
tilesimError tilesimSynchronizeStream(tilesimStream stream);
tilesimError tilesimDestroyStream(tilesimStream stream);
/// The cycles of the last operator that the stream completed.
tilesimError tilesimGetCycles(tilesimStream stream, tilesimCycles* cycles);

// ---- Memory. It is all the host's, so tensors and workspaces may also lie anywhere else.

typedef enum tilesimMemMallocPolicy TILESIM_ANY_INT {
  TILESIM_MEM_MALLOC_HUGE_FIRST = 0,
  TILESIM_MEM_MALLOC_HUGE_ONLY = 1,
  TILESIM_MEM_MALLOC_NORMAL_ONLY = 2
} tilesimMemMallocPolicy;

typedef enum tilesimMemcpyKind TILESIM_ANY_INT {
  TILESIM_MEMCPY_HOST_TO_HOST = 0,
  TILESIM_MEMCPY_HOST_TO_DEVICE = 1,
  TILESIM_MEMCPY_DEVICE_TO_HOST = 2,
  TILESIM_MEMCPY_DEVICE_TO_DEVICE = 3
} tilesimMemcpyKind;

tilesimError tilesimMalloc(void** devPtr, size_t size, tilesimMemMallocPolicy policy);
tilesimError tilesimFree(void* devPtr);
/// Copies `count` bytes to `dst`, which has room for `destMax`.
tilesimError tilesimMemcpy(void* dst, size_t destMax, const void* src, size_t count,
                           tilesimMemcpyKind kind);

// ---- Tensors and lists of axes

typedef enum tilesimDataType TILESIM_ANY_INT {
  TILESIM_FLOAT = 0,
  TILESIM_FLOAT16 = 1,
  TILESIM_INT8 = 2,
  TILESIM_INT32 = 3,
  TILESIM_UINT8 = 4,
  TILESIM_INT16 = 6,
  TILESIM_INT64 = 9,
  TILESIM_BOOL = 12
} tilesimDataType;

typedef enum tilesimFormat TILESIM_ANY_INT { TILESIM_FORMAT_ND = 2 } tilesimFormat;

/// real = scale * (code - zero point). `count` is 0 for none, 1 for one pair in all, or else the
/// tensor's size along `axis`.
typedef struct tilesimQuantization {
  uint64_t count;
  const float* scales;
  const int64_t* zeroPoints;
  int64_t axis;
} tilesimQuantization;

typedef struct tilesimTensor tilesimTensor;
typedef struct tilesimIntArray tilesimIntArray;

/// A view of the storage at `tensorData`, which stays the caller's. `stride` (null for row-major)
/// and `offset` count elements. Returns null on failure.
tilesimTensor* tilesimCreateTensor(const int64_t* viewDims, uint64_t viewDimsNum,
                                   tilesimDataType dataType, const int64_t* stride, int64_t offset,
                                   tilesimFormat format, const int64_t* storageDims,
                                   uint64_t storageDimsNum, void* tensorData);
tilesimStatus tilesimDestroyTensor(const tilesimTensor* tensor);

/// Copies the arrays.
tilesimStatus tilesimSetQuantization(tilesimTensor* tensor,
                                     const tilesimQuantization* quantization);
/// The arrays are the tensor's, and last until it gets other ones or is destroyed.
tilesimStatus tilesimGetQuantization(const tilesimTensor* tensor,
                                     tilesimQuantization* quantization);

/// Copies the values. Returns null on failure.
tilesimIntArray* tilesimCreateIntArray(const int64_t* value, uint64_t size);
tilesimStatus tilesimDestroyIntArray(const tilesimIntArray* array);

// ---- Operators

/// A compiled call. Its second phase uses it up.
typedef struct tilesimOpExecutor tilesimOpExecutor;

/// For an executor that will not be run.
tilesimStatus tilesimDestroyAclOpExecutor(tilesimOpExecutor* executor);

/// level = round(self / scale) + zeroPoint, with ties to even and a pair for each position on
/// `axis` out   = (clamp(level, quantMin, quantMax) - zeroPoint) * scale mask  = quantMin <= level
/// <= quantMax
tilesimStatus tilesimFakeQuantPerChannelAffineCachemaskGetWorkspaceSize(
    const tilesimTensor* self, const tilesimTensor* scale, const tilesimTensor* zeroPoint,
    int64_t axis, int64_t quantMin, int64_t quantMax, tilesimTensor* out, tilesimTensor* mask,
    uint64_t* workspaceSize, tilesimOpExecutor** executor);
tilesimStatus tilesimFakeQuantPerChannelAffineCachemask(void* workspace, uint64_t workspaceSize,
                                                        tilesimOpExecutor* executor,
                                                        tilesimStream stream);

tilesimStatus tilesimAbsGetWorkspaceSize(const tilesimTensor* self, tilesimTensor* out,
                                         uint64_t* workspaceSize, tilesimOpExecutor** executor);
tilesimStatus tilesimAbs(void* workspace, uint64_t workspaceSize, tilesimOpExecutor* executor,
                         tilesimStream stream);

/// If `self` is quantized, an integer `out` with no quantization gets scale 1 and zero point 0.
tilesimStatus tilesimSignGetWorkspaceSize(const tilesimTensor* self, tilesimTensor* out,
                                          uint64_t* workspaceSize, tilesimOpExecutor** executor);
tilesimStatus tilesimSign(void* workspace, uint64_t workspaceSize, tilesimOpExecutor* executor,
                          tilesimStream stream);

// The reductions. An empty `dim` stands for all axes, and `dtype` is the type of `out`.

tilesimStatus tilesimReduceSumGetWorkspaceSize(const tilesimTensor* self,
                                               const tilesimIntArray* dim, bool keepDim,
                                               tilesimDataType dtype, tilesimTensor* out,
                                               uint64_t* workspaceSize,
                                               tilesimOpExecutor** executor);
tilesimStatus tilesimReduceSum(void* workspace, uint64_t workspaceSize, tilesimOpExecutor* executor,
                               tilesimStream stream);

tilesimStatus tilesimMeanGetWorkspaceSize(const tilesimTensor* self, const tilesimIntArray* dim,
                                          bool keepDim, tilesimDataType dtype, tilesimTensor* out,
                                          uint64_t* workspaceSize, tilesimOpExecutor** executor);
tilesimStatus tilesimMean(void* workspace, uint64_t workspaceSize, tilesimOpExecutor* executor,
                          tilesimStream stream);

tilesimStatus tilesimAmaxGetWorkspaceSize(const tilesimTensor* self, const tilesimIntArray* dim,
                                          bool keepDim, tilesimTensor* out, uint64_t* workspaceSize,
                                          tilesimOpExecutor** executor);
tilesimStatus tilesimAmax(void* workspace, uint64_t workspaceSize, tilesimOpExecutor* executor,
                          tilesimStream stream);

tilesimStatus tilesimAminGetWorkspaceSize(const tilesimTensor* self, const tilesimIntArray* dim,
                                          bool keepDim, tilesimTensor* out, uint64_t* workspaceSize,
                                          tilesimOpExecutor** executor);
tilesimStatus tilesimAmin(void* workspace, uint64_t workspaceSize, tilesimOpExecutor* executor,
                          tilesimStream stream);

#ifdef __cplusplus
}
#endif
#undef TILESIM_ANY_INT

// NOLINTEND(modernize-*,performance-enum-size,readability-identifier-naming)

#endif
