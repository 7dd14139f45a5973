// How the C peers make their inputs, and time and check a workload. `src/timing.rs` does the same.

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>

static inline double input(size_t index) { return ((unsigned)index * 2654435761u >> 22) / 1024.0; }

// Declares an array of inputs, which the threads that will use it touch first.
#define INPUTS(type, name, len, offset)              \
  type* restrict name = malloc(sizeof(type) * (len)); \
  _Pragma("omp parallel for") for (size_t i = 0; i < (size_t)(len); ++i) name[i] = input(i + (offset))

// Declares the mean of a thousand cells, each of which is an expression in `i`.
#define SAMPLE(name, len, cell)                 \
  double name = 0;                              \
  for (size_t k = 0; k < 1000; ++k) {           \
    size_t i = (k * 1000003 + 1) % (size_t)(len); \
    name += (cell) / 1000.0;                    \
  }

static int ascending(const void* a, const void* b) { return *(const double*)a < *(const double*)b ? -1 : 1; }

// Declares the seconds for one run of a statement: the median of five batches of at least 20 ms.
#define TIME(name, ...)                                           \
  double batches[5];                                              \
  int calls = 1;                                                  \
  for (int batch = -2; batch < 5; ++batch) {                      \
    double start = omp_get_wtime();                               \
    for (int call = 0; call < calls; ++call) {                    \
      __VA_ARGS__;                                                \
      __asm__ volatile("" ::: "memory");                          \
    }                                                             \
    double spent = omp_get_wtime() - start;                       \
    if (batch == -1 && spent < 0.02) calls *= 2, --batch;         \
    else if (batch >= 0) batches[batch] = spent;                  \
  }                                                               \
  qsort(batches, 5, sizeof(double), ascending);                   \
  double name = batches[2] / calls

static inline void report(const char* workload, double seconds, double check) {
  printf("%s %e %.9e\n", workload, seconds, check);
}
