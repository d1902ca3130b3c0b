// The workloads in CUDA C++, on the same data layout as Lanewise's. cuda_kernels.py launches them.
// NVRTC compiles this file, so it includes nothing.

#define KERNEL extern "C" __global__ void
#define IN(type) const type* __restrict__
#define OUT(type) type* __restrict__

constexpr int kBlock = 256;
constexpr int kTile = 128;  // Bodies, or matrices, that a block holds in shared memory.
constexpr int kThreadsPerRow = 8;

__device__ int index_x() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ int index_y() { return blockIdx.y * blockDim.y + threadIdx.y; }
__device__ int grid_size() { return gridDim.x * blockDim.x; }

// Only the first of each `lanes` threads gets the sum.
template <int lanes>
__device__ float sum_over(float value) {
#pragma unroll
  for (int distance = lanes / 2; distance > 0; distance /= 2)
    value += __shfl_down_sync(0xFFFFFFFF, value, distance);
  return value;
}

KERNEL mandelbrot(OUT(int) image, int width, int height, int max_steps) {
  const int column = index_x(), row = index_y();
  if (column >= width || row >= height) return;
  const float cx = -2.0f + 3.0f * column / width, cy = -1.0f + 2.0f * row / height;
  float x = 0, y = 0;
  int steps = 0;
  for (; steps < max_steps && x * x + y * y <= 4.0f; ++steps) {
    const float next = x * x - y * y + cx;
    y = 2.0f * x * y + cy;
    x = next;
  }
  image[row * width + column] = steps;
}

KERNEL nbody(IN(float3) position, OUT(float3) force, int n, float softening) {
  __shared__ float4 tile[kTile];
  const int i = index_x();
  const float3 here = position[min(i, n - 1)];
  float3 total = {0, 0, 0};
  for (int first = 0; first < n; first += kTile) {
    const float3 body = position[min(first + int(threadIdx.x), n - 1)];
    tile[threadIdx.x] = {body.x, body.y, body.z, 0};
    __syncthreads();
    const int count = min(kTile, n - first);
#pragma unroll 16
    for (int j = 0; j < count; ++j) {
      const float4 other = tile[j];
      const float x = other.x - here.x, y = other.y - here.y, z = other.z - here.z;
      const float inverse = rsqrtf(softening + x * x + y * y + z * z);
      const float pull = inverse * inverse * inverse;
      total = {total.x + x * pull, total.y + y * pull, total.z + z * pull};
    }
    __syncthreads();
  }
  if (i < n) force[i] = total;
}

__device__ float normal_cdf(float d) {
  const float k = 1.0f / (1.0f + 0.2316419f * fabsf(d));
  float series = 1.781477937f + k * (-1.821255978f + k * 1.330274429f);
  series = k * (0.31938153f + k * (-0.356563782f + k * series));
  const float tail = 0.3989422804f * expf(-0.5f * d * d) * series;
  return d > 0.0f ? 1.0f - tail : tail;
}

KERNEL black_scholes(IN(float) spot, IN(float) strike, IN(float) years, OUT(float) call,
                     OUT(float) put, int n, float rate, float volatility) {
  const int i = index_x();
  if (i >= n) return;
  const float s = spot[i], k = strike[i], t = years[i];
  const float spread = volatility * sqrtf(t);
  const float d1 = (logf(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
  const float discounted = k * expf(-rate * t);
  const float value = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
  call[i] = value;
  put[i] = value - s + discounted;
}

__device__ float scene_distance(float x, float y, float z) {
  const float ripple = 0.06f * sinf(7.0f * x) * sinf(7.0f * y) * sinf(7.0f * z);
  const float ball = sqrtf(x * x + y * y + z * z) - 1.0f + ripple;
  const float across = sqrtf(x * x + z * z) - 1.5f;
  return fminf(fminf(ball, sqrtf(across * across + y * y) - 0.15f), y + 1.1f);
}

KERNEL sdf(OUT(float) image, int size, int max_steps) {
  const int column = index_x(), row = index_y();
  if (column >= size || row >= size) return;
  const float u = (column + 0.5f) / size - 0.5f, v = 0.3f - (row + 0.5f) / size;
  const float scale = rsqrtf(u * u + v * v + 1.0f);
  float t = 0, brightness = 0, distance = 1, x = 0, y = 0, z = 0;
  for (int step = 0; step < max_steps && t <= 20.0f && distance >= 1e-3f; ++step) {
    x = t * (u * scale), y = 0.8f + t * (v * scale), z = 4.0f - t * scale;
    distance = scene_distance(x, y, z);
    t += distance;
  }
  if (distance < 1e-3f) {
    const float nx = scene_distance(x + 0.01f, y, z) - distance;
    const float ny = scene_distance(x, y + 0.01f, z) - distance;
    const float nz = scene_distance(x, y, z + 0.01f) - distance;
    const float lit = (0.48f * nx + 0.8f * ny + 0.36f * nz) * rsqrtf(nx * nx + ny * ny + nz * nz);
    brightness = 0.1f + 0.9f * fmaxf(lit, 0.0f);
  }
  image[row * size + column] = brightness;
}

// The matrices pass through shared memory, so that global loads and stores are coalesced.
KERNEL polar(IN(float) source, OUT(float) rotation, int n, int iterations) {
  __shared__ float tile[9 * kTile];
  const int first = 9 * kTile * blockIdx.x;
#pragma unroll
  for (int k = 0; k < 9; ++k) {
    const int at = k * kTile + threadIdx.x;
    tile[at] = first + at < 9 * n ? source[first + at] : 0.0f;
  }
  __syncthreads();
  float r[9], cofactor[9];
#pragma unroll
  for (int k = 0; k < 9; ++k) r[k] = tile[9 * threadIdx.x + k];
  for (int iteration = 0; iteration < iterations; ++iteration) {
#pragma unroll
    for (int k = 0; k < 9; ++k) {
      const int a = (k / 3 + 1) % 3 * 3, b = (k / 3 + 2) % 3 * 3, c = (k + 1) % 3, d = (k + 2) % 3;
      cofactor[k] = r[a + c] * r[b + d] - r[a + d] * r[b + c];
    }
    const float scale = 0.5f / (r[0] * cofactor[0] + r[1] * cofactor[1] + r[2] * cofactor[2]);
#pragma unroll
    for (int k = 0; k < 9; ++k) r[k] = 0.5f * r[k] + scale * cofactor[k];
  }
#pragma unroll
  for (int k = 0; k < 9; ++k) tile[9 * threadIdx.x + k] = r[k];
  __syncthreads();
#pragma unroll
  for (int k = 0; k < 9; ++k) {
    const int at = k * kTile + threadIdx.x;
    if (first + at < 9 * n) rotation[first + at] = tile[at];
  }
}

// Calls visit(node, weight, x, y) on the nine nodes around a particle. (x, y) is the way to the
// node, in cells.
template <typename Visit>
__device__ void for_each_node(float2 position, int cells, Visit visit) {
  const int row = int(position.x * cells - 0.5f), column = int(position.y * cells - 0.5f);
  const float fx = position.x * cells - row, fy = position.y * cells - column;
  const auto spline = [](int k, float f) {
    const float away = f - (1.5f - 0.5f * k);
    return k == 1 ? 0.75f - away * away : 0.5f * away * away;
  };
#pragma unroll
  for (int k = 0; k < 9; ++k) {
    const int i = k / 3, j = k % 3;
    visit((row + i) * cells + column + j, spline(i, fx) * spline(j, fy), i - fx, j - fy);
  }
}

KERNEL mpm_clear(OUT(float2) grid_v, OUT(float) grid_mass, int nodes) {
  const int node = index_x();
  if (node < nodes) grid_v[node] = {0, 0}, grid_mass[node] = 0;
}

KERNEL mpm_scatter(IN(float2) position, IN(float2) velocity, IN(float4) affine, IN(float) ratio,
                   float2* grid_v, float* grid_mass, int n, int cells, float stress_scale) {
  const int p = index_x();
  if (p >= n) return;
  const float2 v = velocity[p];
  const float4 c = affine[p];
  const float stress = stress_scale * (ratio[p] - 1.0f), dx = 1.0f / cells;
  for_each_node(position[p], cells, [&](int node, float weight, float x, float y) {
    atomicAdd(&grid_v[node].x, weight * (v.x + ((c.x + stress) * x + c.y * y) * dx));
    atomicAdd(&grid_v[node].y, weight * (v.y + (c.z * x + (c.w + stress) * y) * dx));
    atomicAdd(&grid_mass[node], weight);
  });
}

KERNEL mpm_update(OUT(float2) grid_v, IN(float) grid_mass, int nodes, float fall) {
  const int node = index_x();
  if (node >= nodes || grid_mass[node] <= 0.0f) return;
  const float2 momentum = grid_v[node];
  grid_v[node] = {momentum.x / grid_mass[node], momentum.y / grid_mass[node] - fall};
}

KERNEL mpm_gather(IN(float2) position, IN(float2) grid_v, OUT(float2) velocity, OUT(float4) affine,
                  int n, int cells) {
  const int p = index_x();
  if (p >= n) return;
  float2 v = {0, 0};
  float4 c = {0, 0, 0, 0};
  for_each_node(position[p], cells, [&](int node, float weight, float x, float y) {
    const float2 at = grid_v[node];
    const float a = weight * at.x, b = weight * at.y;
    v = {v.x + a, v.y + b};
    c = {c.x + a * x, c.y + a * y, c.z + b * x, c.w + b * y};
  });
  const float scale = 4.0f * cells;
  velocity[p] = v;
  affine[p] = {scale * c.x, scale * c.y, scale * c.z, scale * c.w};
}

// The next three kernels take `quads` groups of four numbers.

KERNEL histogram(IN(float4) values, int* counts, int quads, int bins) {
  __shared__ int own[kBlock];  // There are at most this many bins.
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = index_x(); i < quads; i += grid_size()) {
    const float4 v = values[i];
    atomicAdd(&own[int(v.x * bins)], 1);
    atomicAdd(&own[int(v.y * bins)], 1);
    atomicAdd(&own[int(v.z * bins)], 1);
    atomicAdd(&own[int(v.w * bins)], 1);
  }
  __syncthreads();
  if (threadIdx.x < bins) atomicAdd(&counts[threadIdx.x], own[threadIdx.x]);
}

KERNEL saxpy(float a, IN(float4) x, OUT(float4) y, int quads) {
  const int i = index_x();
  if (i >= quads) return;
  const float4 u = x[i], v = y[i];
  y[i] = {a * u.x + v.x, a * u.y + v.y, a * u.z + v.z, a * u.w + v.w};
}

KERNEL dot(IN(float4) x, IN(float4) y, float* total, int quads) {
  __shared__ float shares[kBlock / 32];
  float sum = 0;
  for (int i = index_x(); i < quads; i += grid_size()) {
    const float4 u = x[i], v = y[i];
    sum += u.x * v.x + u.y * v.y + u.z * v.z + u.w * v.w;
  }
  sum = sum_over<32>(sum);
  if (threadIdx.x % 32 == 0) shares[threadIdx.x / 32] = sum;
  __syncthreads();
  if (threadIdx.x >= 32) return;
  sum = sum_over<kBlock / 32>(shares[threadIdx.x % (kBlock / 32)]);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}

KERNEL jacobi(IN(float) u, OUT(float) relaxed, int n) {
  const int j = index_x(), i = index_y(), at = i * n + j;
  if (i < 1 || j < 1 || i >= n - 1 || j >= n - 1) return;
  relaxed[at] = 0.25f * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
}

KERNEL spmv(IN(int) row_start, IN(int) columns, IN(float) entries, IN(float) x, OUT(float) y,
            int rows) {
  const int row = index_x() / kThreadsPerRow, lane = threadIdx.x % kThreadsPerRow;
  float sum = 0;
  if (row < rows) {
    for (int k = row_start[row] + lane, end = row_start[row + 1]; k < end; k += kThreadsPerRow)
      sum += entries[k] * x[columns[k]];
  }
  sum = sum_over<kThreadsPerRow>(sum);
  if (row < rows && lane == 0) y[row] = sum;
}
