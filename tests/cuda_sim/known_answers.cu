// Kernels whose answers NumPy knows. test_kernels.py runs the PTX that nvcc makes of them.

#include <assert.h>
#include <cuda_fp16.h>
#include <stdio.h>

#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

template <class T>
__device__ void functions(const T* x, T* out) {
  const T a = x[INDEX], b = fabs(a);
  const T results[] = {sin(a),  cos(a),  tan(a),      atan(a),  tanh(a),        log(b),
                       sqrt(b), cbrt(a), exp(sin(a)), floor(a), pow(b, T(1.5)), fmod(a, T(3))};
  for (int n = 0; n < 12; ++n) out[12 * INDEX + n] = results[n];
}
KERNEL functions_float32(const float* x, float* out) { functions(x, out); }
KERNEL functions_float64(const double* x, double* out) { functions(x, out); }

KERNEL integers(const int* x, const int* y, int* out) {
  const int a = x[INDEX], b = y[INDEX];
  const int results[] = {a / b,     a % b,    __mulhi(a, b),  a >> (b & 31),
                         __popc(a), __clz(a), int(__brev(a)), int(__byte_perm(a, 0, 0x0123)),
                         min(a, b), short(a), a / 7,          int(__funnelshift_l(a, a, b))};
  for (int n = 0; n < 12; ++n) out[12 * INDEX + n] = results[n];
}

KERNEL halves(const __half2* x, const __half2* y, __half2* out) {
  out[2 * INDEX] = __hadd2(x[INDEX], y[INDEX]);
  out[2 * INDEX + 1] = __hmul2(x[INDEX], y[INDEX]);
}

KERNEL reverse(int* data, int synchronize) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = data[INDEX];
  if (synchronize) __syncthreads();
  data[INDEX] = tile[blockDim.x - 1 - threadIdx.x];
}

KERNEL warps(const int* x, int* out) {
  const int a = x[INDEX];
  int scan = a;
  for (int step = 1; step < 32; step *= 2) {
    const int earlier = __shfl_up_sync(~0u, scan, step);
    if (threadIdx.x % 32 >= step) scan += earlier;
  }
  int* row = out + 6 * INDEX;
  row[0] = scan;
  row[1] = __shfl_xor_sync(~0u, a, 1);
  row[2] = __shfl_sync(~0u, a, 3, 8);
  row[3] = __popc(__ballot_sync(~0u, a & 1));
  row[4] = __popc(__match_any_sync(~0u, a));
  row[5] = __syncthreads_count(a & 1);
}

KERNEL count(int* totals, float* real, __half* half) {
  atomicAdd(&totals[0], 1);
  atomicMax(&totals[1], INDEX);
  atomicAdd(real, 0.5f);
  atomicAdd(half, __half(1.0f));
  while (atomicCAS(&totals[2], 0, 1) != 0) __nanosleep(10);
  ++*(volatile int*)&totals[3];
  __threadfence();
  atomicExch(&totals[2], 0);
}

KERNEL count_racily(int* total, int stride) {
  if (threadIdx.x % stride == 0) ++*total;
}

KERNEL wait_for_last_block(volatile int* flag) {
  if (blockIdx.x == gridDim.x - 1) *flag = 1;
  while (*flag == 0) continue;
}

__constant__ int primes[] = {2, 3, 5, 7};
__device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ __noinline__ int twice(int n) { return 2 * n; }
__device__ int (*table[])(int) = {fibonacci, twice};

KERNEL calls(int* out) {
  int squares[16];
  for (int n = 0; n < 16; ++n) squares[(n + INDEX) % 16] = n * n;
  out[INDEX] = table[INDEX % 2](INDEX) + primes[INDEX % 4] + squares[out[INDEX]];
}

KERNEL speak(int n) {
  printf("%d%% %s %.2f %lld\n", n, "of", 1.5, 1ll << 40);
  assert(n < 10);
}
