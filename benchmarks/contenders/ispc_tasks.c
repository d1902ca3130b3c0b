// The three functions that ISPC's `launch` and `sync` call, on OpenMP. A launch returns when its
// tasks are done, so a function needs only one block of arguments at a time.
#include <omp.h>
#include <stdint.h>
#include <stdlib.h>

typedef void Task(void* arguments, int thread, int threads, int index, int count, int x, int y,
                  int z, int nx, int ny, int nz);

void* ISPCAlloc(void** handle, int64_t size, int32_t alignment) {
  free(*handle);
  return *handle = aligned_alloc(alignment, (size + alignment - 1) / alignment * alignment);
}

void ISPCLaunch(void** handle, Task* task, void* arguments, int nx, int ny, int nz) {
  const int count = nx * ny * nz;
#pragma omp parallel for schedule(dynamic)
  for (int k = 0; k < count; ++k) {
    task(arguments, omp_get_thread_num(), omp_get_num_threads(), k, count, k % nx, k / nx % ny,
         k / nx / ny, nx, ny, nz);
  }
}

void ISPCSync(void* handle) { free(handle); }
