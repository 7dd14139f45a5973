// The CPU workloads in C with OpenMP. Usage: workloads NAME:SIZE...

#include <string.h>

#include "timing.h"

#define QUALIFIER static inline
#include "cube60.h"
#include "d3q19.h"

static size_t size;
static void *first, *second, *output;
static double total;

static void triad(void) {
  double *restrict a = first, *restrict b = second, *restrict c = output;
#pragma omp parallel for simd
  for (size_t i = 0; i < size; ++i) c[i] = a[i] + 0.5 * b[i];
}

static void dot(void) {
  double *a = first, *b = second, sum = 0;
#pragma omp parallel for simd reduction(+ : sum)
  for (size_t i = 0; i < size; ++i) sum += a[i] * b[i];
  total = sum;
}

static void stencil5(void) {
  float *restrict a = first, *restrict b = output;
  size_t side = size;
#pragma omp parallel for
  for (size_t y = 1; y < side - 1; ++y) {
#pragma omp simd
    for (size_t i = y * side + 1; i < (y + 1) * side - 1; ++i) {
      b[i] = 0.2f * (a[i] + a[i - 1] + a[i + 1] + a[i - side] + a[i + side]);
    }
  }
}

static void d3q19(void) {
  int side = size;
#pragma omp parallel for collapse(2)
  for (int x = 0; x < side; ++x) {
    for (int y = 0; y < side; ++y) {
      for (int z = 0; z < side; ++z) collide(first, output, side, x, y, z);
    }
  }
}

static void photons(void) { total = cube60(size); }

static void measure(const char* workload, void (*work)(void), size_t len, int is_double) {
  first = malloc(8 * len), second = malloc(8 * len), output = calloc(len, 8);
#pragma omp parallel for
  for (size_t i = 0; i < len; ++i) {
    if (is_double) ((double*)first)[i] = input(i), ((double*)second)[i] = input(i + 1);
    else ((float*)first)[i] = input(i);
  }
  TIME(seconds, work());
  SAMPLE(check, len, is_double ? ((double*)output)[i] : ((float*)output)[i]);
  report(workload, seconds, work == dot || work == photons ? total : check);
  free(first), free(second), free(output);
}

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) {
    const char* workload = arguments[index];
    if (sscanf(workload, "triad_f64:%zu", &size)) measure(workload, triad, size, 1);
    if (sscanf(workload, "dot_f64:%zu", &size)) measure(workload, dot, size, 1);
    if (sscanf(workload, "stencil5:%zu", &size)) measure(workload, stencil5, size * size, 0);
    if (sscanf(workload, "cube60:%zu", &size)) measure(workload, photons, 1, 1);
    if (sscanf(workload, "d3q19:%zu", &size)) measure(workload, d3q19, 19 * size * size * size, 0);
  }
}
