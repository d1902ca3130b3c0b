// The workloads of lanewise_kernels.py, translated line by line. A parallel loop is a `launch` of
// tasks that each run a `foreach`, data keeps its layout, and an update of a shared array is atomic.
// Nothing checks bounds.

#define TASKS 64
// A task's part of the indices below `n`.
#define BOUND(n, task) (uniform int)((uniform int64)(n) * (task) / taskCount)
#define SHARE(n) BOUND(n, taskIndex) ... BOUND(n, taskIndex + 1)

struct vec2 { float x, y; };
struct vec3 { float x, y, z; };
struct mat2 { vec2 top, bottom; };
struct mat3 { vec3 a, b, c; };  // By rows.

static inline vec2 make(float x, float y) { vec2 v = {x, y}; return v; }
static inline vec3 make(float x, float y, float z) { vec3 v = {x, y, z}; return v; }
static inline vec2 operator+(vec2 a, vec2 b) { return make(a.x + b.x, a.y + b.y); }
static inline vec2 operator*(vec2 a, float s) { return make(a.x * s, a.y * s); }
static inline vec3 operator+(vec3 a, vec3 b) { return make(a.x + b.x, a.y + b.y, a.z + b.z); }
static inline vec3 operator-(vec3 a, vec3 b) { return make(a.x - b.x, a.y - b.y, a.z - b.z); }
static inline vec3 operator*(vec3 a, float s) { return make(a.x * s, a.y * s, a.z * s); }
static inline float inner(vec2 a, vec2 b) { return a.x * b.x + a.y * b.y; }
static inline float inner(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static inline vec3 normalized(vec3 a) { return a * rsqrt(inner(a, a)); }
static inline vec3 cross(vec3 a, vec3 b) {
  return make(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}

// The standard library has no atomic addition of floats.
static inline void atomic_add(uniform float* uniform target, uniform float value) {
  uniform float seen = *target, expected;
  do {
    expected = seen;
    seen = atomic_compare_exchange_global(target, expected, expected + value);
  } while (intbits(seen) != intbits(expected));
}

static inline void atomic_add(uniform float targets[], int index, float value) {
  foreach_active (lane) atomic_add(targets + extract(index, lane), extract(value, lane));
}

task void mandelbrot_row(uniform int image[], uniform int width, uniform int height,
                         uniform int max_steps) {
  uniform int row = taskIndex;
  foreach (column = 0 ... width) {
    // A struct that changes under a mask would stay in memory, so these are plain numbers.
    float cx = -2.0f + 3.0f * column / width, cy = -1.0f + 2.0f * row / height;
    float x = 0, y = 0;
    int steps = 0;
    while (and(steps < max_steps, x * x + y * y <= 4.0f)) {
      float next_x = x * x - y * y + cx;
      y = 2.0f * x * y + cy;
      x = next_x;
      ++steps;
    }
    image[row * width + column] = steps;
  }
}

export void mandelbrot(uniform int image[], uniform int width, uniform int height,
                       uniform int max_steps) {
  launch[height] mandelbrot_row(image, width, height, max_steps);
}

task void nbody_share(uniform vec3 x[], uniform vec3 force[], uniform int n,
                      uniform float softening) {
  foreach (i = SHARE(n)) {
    vec3 here = x[i], total = make(0, 0, 0);
    for (uniform int j = 0; j < n; ++j) {
      vec3 there = x[j];
      vec3 offset = there - here;
      float inverse = rsqrt(inner(offset, offset) + softening);
      total = total + offset * (inverse * inverse * inverse);
    }
    force[i] = total;
  }
}

export void nbody(uniform vec3 x[], uniform vec3 force[], uniform int n, uniform float softening) {
  launch[TASKS] nbody_share(x, force, n, softening);
}

static inline float normal_cdf(float d) {
  float k = 1.0f / (1.0f + 0.2316419f * abs(d));
  float series = 1.781477937f + k * (-1.821255978f + k * 1.330274429f);
  series = k * (0.31938153f + k * (-0.356563782f + k * series));
  float tail = 0.3989422804f * exp(-0.5f * d * d) * series;
  return d > 0.0f ? 1.0f - tail : tail;
}

task void black_scholes_share(uniform float spot[], uniform float strike[], uniform float years[],
                              uniform float call[], uniform float put[], uniform int n,
                              uniform float rate, uniform float volatility) {
  foreach (i = SHARE(n)) {
    float s = spot[i], k = strike[i], t = years[i];
    float spread = volatility * sqrt(t);
    float d1 = (log(s / k) + (rate + 0.5f * volatility * volatility) * t) / spread;
    float discounted = k * exp(-rate * t);
    float value = s * normal_cdf(d1) - discounted * normal_cdf(d1 - spread);
    call[i] = value;
    put[i] = value - s + discounted;
  }
}

export void black_scholes(uniform float spot[], uniform float strike[], uniform float years[],
                          uniform float call[], uniform float put[], uniform int n,
                          uniform float rate, uniform float volatility) {
  launch[TASKS] black_scholes_share(spot, strike, years, call, put, n, rate, volatility);
}

static inline float scene_distance(vec3 p) {
  float ripple = 0.06f * sin(7.0f * p.x) * sin(7.0f * p.y) * sin(7.0f * p.z);
  float ball = sqrt(inner(p, p)) - 1.0f + ripple;
  vec2 section = make(sqrt(p.x * p.x + p.z * p.z) - 1.5f, p.y);
  float ring = sqrt(inner(section, section)) - 0.15f;
  return min(min(ball, ring), p.y + 1.1f);
}

static inline float shade(vec3 p, float distance) {
  vec3 normal = normalized(make(scene_distance(p + make(0.01f, 0, 0)) - distance,
                                scene_distance(p + make(0, 0.01f, 0)) - distance,
                                scene_distance(p + make(0, 0, 0.01f)) - distance));
  return 0.1f + 0.9f * max(inner(normal, make(0.48f, 0.8f, 0.36f)), 0.0f);
}

task void sdf_row(uniform float image[], uniform int size, uniform int max_steps) {
  uniform int row = taskIndex;
  foreach (column = 0 ... size) {
    vec3 eye = make(0, 0.8f, 4.0f);
    vec3 ray = normalized(make((column + 0.5f) / size - 0.5f, 0.3f - (row + 0.5f) / size, -1.0f));
    float t = 0, distance = 0;
    for (uniform int step = 0; step < max_steps; ++step) {
      distance = scene_distance(eye + ray * t);
      if (or(distance < 1e-3f, t + distance > 20.0f)) break;
      t += distance;
    }
    float brightness = 0;
    if (distance < 1e-3f) brightness = shade(eye + ray * t, distance);
    image[row * size + column] = brightness;
  }
}

export void sdf(uniform float image[], uniform int size, uniform int max_steps) {
  launch[size] sdf_row(image, size, max_steps);
}

task void polar_share(uniform mat3 source[], uniform mat3 rotation[], uniform int n,
                      uniform int iterations) {
  foreach (i = SHARE(n)) {
    mat3 r = source[i];
    for (uniform int k = 0; k < iterations; ++k) {
      mat3 cofactors = {cross(r.b, r.c), cross(r.c, r.a), cross(r.a, r.b)};
      float scale = 1.0f / inner(r.a, cofactors.a);
      r.a = (r.a + cofactors.a * scale) * 0.5f;
      r.b = (r.b + cofactors.b * scale) * 0.5f;
      r.c = (r.c + cofactors.c * scale) * 0.5f;
    }
    rotation[i] = r;
  }
}

export void polar(uniform mat3 source[], uniform mat3 rotation[], uniform int n,
                  uniform int iterations) {
  launch[TASKS] polar_share(source, rotation, n, iterations);
}

// A particle's three nodes along one axis.
struct Spline { int base; float fraction; float weights[3]; };

static inline Spline spline(float position) {
  int base = (int)(position - 0.5f);
  float f = position - base;
  Spline s = {base, f, {0.5f * (1.5f - f) * (1.5f - f), 0.75f - (f - 1) * (f - 1),
                        0.5f * (f - 0.5f) * (f - 0.5f)}};
  return s;
}

task void mpm_clear(uniform vec2 grid_v[], uniform float grid_mass[], uniform int cells) {
  foreach (node = SHARE(cells * cells)) {
    grid_v[node] = make(0, 0);
    grid_mass[node] = 0;
  }
}

task void mpm_scatter(uniform vec2 x[], uniform vec2 v[], uniform mat2 c[], uniform float ratio[],
                      uniform vec2 grid_v[], uniform float grid_mass[], uniform int n,
                      uniform int cells, uniform float stress_scale) {
  uniform float dx = 1.0f / cells;
  foreach (p = SHARE(n)) {
    Spline sx = spline(x[p].x * cells), sy = spline(x[p].y * cells);
    float stress = stress_scale * (ratio[p] - 1.0f);
    vec2 velocity = v[p];
    mat2 spread = c[p];
    spread.top.x += stress;
    spread.bottom.y += stress;
    for (uniform int i = 0; i < 3; ++i) {
      for (uniform int j = 0; j < 3; ++j) {
        int node = (sx.base + i) * cells + sy.base + j;
        float weight = sx.weights[i] * sy.weights[j];
        vec2 offset = make(i - sx.fraction, j - sy.fraction) * dx;
        vec2 share = velocity + make(inner(spread.top, offset), inner(spread.bottom, offset));
        atomic_add(&grid_v[0].x, 2 * node, weight * share.x);
        atomic_add(&grid_v[0].y, 2 * node, weight * share.y);
        atomic_add(grid_mass, node, weight);
      }
    }
  }
}

task void mpm_update(uniform vec2 grid_v[], uniform float grid_mass[], uniform int cells,
                     uniform float fall) {
  foreach (node = SHARE(cells * cells)) {
    if (grid_mass[node] > 0.0f) {
      grid_v[node] = grid_v[node] * (1.0f / grid_mass[node]) + make(0, -fall);
    }
  }
}

task void mpm_gather(uniform vec2 x[], uniform vec2 grid_v[], uniform vec2 new_v[],
                     uniform mat2 new_c[], uniform int n, uniform int cells) {
  foreach (p = SHARE(n)) {
    Spline sx = spline(x[p].x * cells), sy = spline(x[p].y * cells);
    vec2 mean = make(0, 0);
    mat2 gradient = {mean, mean};
    for (uniform int i = 0; i < 3; ++i) {
      for (uniform int j = 0; j < 3; ++j) {
        vec2 share = grid_v[(sx.base + i) * cells + sy.base + j] * (sx.weights[i] * sy.weights[j]);
        vec2 offset = make(i - sx.fraction, j - sy.fraction) * (4.0f * cells);
        mean = mean + share;
        gradient.top = gradient.top + offset * share.x;
        gradient.bottom = gradient.bottom + offset * share.y;
      }
    }
    new_v[p] = mean;
    new_c[p] = gradient;
  }
}

export void mpm(uniform vec2 x[], uniform vec2 v[], uniform mat2 c[], uniform float ratio[],
                uniform vec2 grid_v[], uniform float grid_mass[], uniform vec2 new_v[],
                uniform mat2 new_c[], uniform int n, uniform int cells, uniform float stress_scale,
                uniform float fall) {
  launch[TASKS] mpm_clear(grid_v, grid_mass, cells);
  sync;
  launch[TASKS] mpm_scatter(x, v, c, ratio, grid_v, grid_mass, n, cells, stress_scale);
  sync;
  launch[TASKS] mpm_update(grid_v, grid_mass, cells, fall);
  sync;
  launch[TASKS] mpm_gather(x, grid_v, new_v, new_c, n, cells);
}

task void histogram_share(uniform float values[], uniform int counts[], uniform int n,
                          uniform int bins) {
  foreach (i = SHARE(n)) atomic_add_global(counts + (int)(values[i] * bins), 1);
}

export void histogram(uniform float values[], uniform int counts[], uniform int n,
                      uniform int bins) {
  foreach (b = 0 ... bins) counts[b] = 0;
  launch[TASKS] histogram_share(values, counts, n, bins);
}

task void saxpy_share(uniform float a, uniform float x[], uniform float y[], uniform int n) {
  foreach (i = SHARE(n)) y[i] = a * x[i] + y[i];
}

export void saxpy(uniform float a, uniform float x[], uniform float y[], uniform int n) {
  launch[TASKS] saxpy_share(a, x, y, n);
}

task void dot_share(uniform float x[], uniform float y[], uniform float total[], uniform int n) {
  float sum = 0;
  foreach (i = SHARE(n)) sum += x[i] * y[i];
  atomic_add(total, reduce_add(sum));
}

export void dot_product(uniform float x[], uniform float y[], uniform float total[],
                        uniform int n) {
  *total = 0;
  launch[TASKS] dot_share(x, y, total, n);
}

task void jacobi_share(uniform float u[], uniform float relaxed[], uniform int n) {
  for (uniform int i = 1 + BOUND(n - 2, taskIndex); i <= BOUND(n - 2, taskIndex + 1); ++i) {
    foreach (at = i * n + 1 ... i * n + n - 1) {
      relaxed[at] = 0.25f * (u[at - n] + u[at + n] + u[at - 1] + u[at + 1]);
    }
  }
}

export void jacobi(uniform float u[], uniform float relaxed[], uniform int n) {
  launch[TASKS] jacobi_share(u, relaxed, n);
}

task void spmv_share(uniform int row_start[], uniform int columns[], uniform float entries[],
                     uniform float x[], uniform float y[], uniform int rows) {
  foreach (row = SHARE(rows)) {
    float total = 0;
    int end = row_start[row + 1];
    for (int k = row_start[row]; k < end; ++k) total += entries[k] * x[columns[k]];
    y[row] = total;
  }
}

export void spmv(uniform int row_start[], uniform int columns[], uniform float entries[],
                 uniform float x[], uniform float y[], uniform int rows) {
  launch[TASKS] spmv_share(row_start, columns, entries, x, y, rows);
}
