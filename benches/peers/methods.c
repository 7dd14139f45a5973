// The programs of `src/methods.rs` in C with OpenMP. Usage: methods NAME:SIZE...

#include <stdint.h>

#include "timing.h"

#define ROWS for (long j = 1; j < side - 1; ++j)
#define CELLS for (long i = j * side + 1; i < (j + 1) * side - 1; ++i)

static double apply(long side, const double* restrict kx, const double* restrict ky, const double* restrict a,
                    double* restrict out) {
  double dot = 0;
#pragma omp parallel for reduction(+ : dot)
  ROWS {
#pragma omp simd reduction(+ : dot)
    CELLS {
      double w = kx[i], e = kx[i + 1], s = ky[i], n = ky[i + side];
      out[i] = (1 + (e + w) + (n + s)) * a[i] - (e * a[i + 1] + w * a[i - 1]) - (n * a[i + side] + s * a[i - side]);
      dot += out[i] * a[i];
    }
  }
  return dot;
}

static double solve(long side, const double* kx, const double* ky, const double* restrict b, double* restrict x,
                    double* restrict r, double* restrict p, double* restrict q) {
  double residual = 0;
#pragma omp parallel for reduction(+ : residual)
  ROWS {
#pragma omp simd reduction(+ : residual)
    CELLS x[i] = 0, r[i] = p[i] = b[i], residual += b[i] * b[i];
  }
  for (int step = 0; step < 20; ++step) {
    double alpha = residual / apply(side, kx, ky, p, q), next = 0;
#pragma omp parallel for reduction(+ : next)
    ROWS {
#pragma omp simd reduction(+ : next)
      CELLS x[i] += alpha * p[i], r[i] -= alpha * q[i], next += r[i] * r[i];
    }
    double beta = next / residual;
#pragma omp parallel for
    ROWS {
#pragma omp simd
      CELLS p[i] = r[i] + beta * p[i];
    }
    residual = next;
  }
  return residual;
}

static void diffusion(const char* workload, long side, int is_solved) {
  long len = side * side;
  INPUTS(double, b, len, 0);
  INPUTS(double, kx, len, 1);
  INPUTS(double, ky, len, 2);
  double *x = calloc(len, 8), *r = calloc(len, 8), *p = calloc(len, 8), *q = calloc(len, 8), check = 0;
  TIME(seconds, check = is_solved ? solve(side, kx, ky, b, x, r, p, q) : apply(side, kx, ky, b, q));
  report(workload, seconds, check);
  free(b), free(kx), free(ky), free(x), free(r), free(p), free(q);
}

typedef struct {
  size_t points, materials;
  double *energies, *values;
} Table;

static double total(const Table* table, double energy) {
  size_t low = 0, high = table->points - 1;
  while (high - low > 1) {
    size_t middle = low + (high - low) / 2;
    if (table->energies[middle] > energy) high = middle;
    else low = middle;
  }
  double part = (energy - table->energies[low]) / (table->energies[low + 1] - table->energies[low]), sum = 0;
  const double *below = table->values + low * table->materials, *above = below + table->materials;
  for (size_t material = 0; material < table->materials; ++material) {
    sum += below[material] + part * (above[material] - below[material]);
  }
  return sum;
}

static void lookup(const char* workload, long len) {
  enum { POINTS = 10000, MATERIALS = 8 };
  INPUTS(double, energies, POINTS, 0);
  INPUTS(double, values, POINTS * MATERIALS, 0);
  INPUTS(double, totals, len, 0);
  for (int i = 0; i < POINTS; ++i) energies[i] = (i / (POINTS - 1.0)) * (i / (POINTS - 1.0));
  Table table = {POINTS, MATERIALS, energies, values};
  TIME(seconds, _Pragma("omp parallel for") for (long i = 0; i < len; ++i) {
    uint64_t hash = i * 0x9e3779b97f4a7c15u;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15u;
    totals[i] = total(&table, (hash >> 40) / 16777216.0);
  });
  SAMPLE(check, len, totals[i]);
  report(workload, seconds, check);
  free(energies), free(values), free(totals);
}

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) {
    const char* workload = arguments[index];
    long size;
    if (sscanf(workload, "method_stencil:%ld", &size)) diffusion(workload, size, 0);
    if (sscanf(workload, "cg:%ld", &size)) diffusion(workload, size, 1);
    if (sscanf(workload, "lookup:%ld", &size)) lookup(workload, size);
  }
}
