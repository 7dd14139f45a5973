// The loops of `src/everyday.rs` in C with OpenMP. Usage: everyday NAME:SIZE...

#include <math.h>

#include "timing.h"

#define FOR(i, start, end) for (long i = start; i < end; i++)
#define PARALLEL _Pragma("omp parallel for")

static void gemv(const char* workload, long n) {
  INPUTS(float, a, n * n, 0);
  INPUTS(float, x, n, 1);
  INPUTS(float, y, n, 0);
  TIME(seconds, PARALLEL FOR(i, 0, n) {
    float sum = 0;
    _Pragma("omp simd reduction(+:sum)") FOR(j, 0, n) sum += a[i * n + j] * x[j];
    y[i] = sum;
  });
  SAMPLE(check, n, y[i]);
  report(workload, seconds, check);
  free(a), free(x), free(y);
}

static void transpose(const char* workload, long n) {
  INPUTS(float, a, n * n, 0);
  INPUTS(float, b, n * n, 0);
  TIME(seconds, PARALLEL FOR(i, 0, n) FOR(j, 0, n) b[i * n + j] = a[j * n + i]);
  SAMPLE(check, n * n, b[i]);
  report(workload, seconds, check);
  free(a), free(b);
}

static void convolution(const char* workload, long n) {
  INPUTS(float, a, n * n, 0);
  INPUTS(float, w, 81, 1);
  float* restrict b = calloc(n * n, sizeof(float));
  TIME(seconds, PARALLEL FOR(y, 4, n - 4) FOR(x, 4, n - 4) {
    float sum = 0;
    FOR(v, 0, 9) FOR(u, 0, 9) sum += w[v * 9 + u] * a[(y + v - 4) * n + x + u - 4];
    b[y * n + x] = sum;
  });
  SAMPLE(check, n * n, b[i]);
  report(workload, seconds, check);
  free(a), free(w), free(b);
}

typedef struct {
  float position[3], mass, velocity[3], charge;
} Particle;

static inline void push_all(Particle* particles, long len, float dt) {
  PARALLEL FOR(i, 0, len) {
    Particle p = particles[i];
    FOR(d, 0, 3) {
      p.velocity[d] += dt * p.charge / p.mass;
      p.position[d] += dt * p.velocity[d];
    }
    particles[i] = p;
  }
}

static void push(const char* workload, long len) {
  Particle* particles = malloc(len * sizeof(Particle));
  PARALLEL FOR(i, 0, len) particles[i] = (Particle){{0, 0, 0}, 2, {1, 1, 1}, input(i)};
  push_all(particles, len, 0.5f);
  SAMPLE(check, len, particles[i].position[2]);
  TIME(seconds, push_all(particles, len, 1e-3f));
  report(workload, seconds, check);
  free(particles);
}

static void grey(const char* workload, long len) {
  unsigned char *restrict rgb = malloc(3 * len), *restrict out = malloc(len);
  PARALLEL FOR(i, 0, 3 * len) rgb[i] = input(i) * 256;
  TIME(seconds, PARALLEL FOR(i, 0, len) out[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8);
  SAMPLE(check, len, out[i]);
  report(workload, seconds, check);
  free(rgb), free(out);
}

static void eliminate(double* a, long n, double scale) {
  FOR(k, 0, n - 1) {
    PARALLEL FOR(i, k + 1, n) FOR(j, k + 1, n) a[i * n + j] -= a[i * n + k] * a[k * n + j] * scale;
  }
}

static void elimination(const char* workload, long n) {
  INPUTS(double, a, n * n, 0);
  eliminate(a, n, 1.0 / n);
  SAMPLE(check, n * n, a[i]);
  TIME(seconds, eliminate(a, n, 1e-9));
  report(workload, seconds, check);
  free(a);
}

static void triangle(const char* workload, long n) {
  INPUTS(double, x, n, 0);
  INPUTS(double, y, n, 0);
  TIME(seconds, _Pragma("omp parallel for schedule(dynamic, 16)") FOR(i, 0, n) {
    double sum = 0;
    FOR(j, 0, i) sum += fabs(x[i] - x[j]);
    y[i] = sum;
  });
  SAMPLE(check, n, y[i]);
  report(workload, seconds, check);
  free(x), free(y);
}

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) {
    const char* workload = arguments[index];
    long size;
    if (sscanf(workload, "gemv:%ld", &size)) gemv(workload, size);
    if (sscanf(workload, "transpose:%ld", &size)) transpose(workload, size);
    if (sscanf(workload, "convolution:%ld", &size)) convolution(workload, size);
    if (sscanf(workload, "push:%ld", &size)) push(workload, size);
    if (sscanf(workload, "grey:%ld", &size)) grey(workload, size);
    if (sscanf(workload, "elimination:%ld", &size)) elimination(workload, size);
    if (sscanf(workload, "triangle:%ld", &size)) triangle(workload, size);
  }
}
