// The hand-written kernels of which `solvers_cupy.py` makes graphs. A block has 256 threads.

#define KERNEL extern "C" __global__ void
#define EACH(k, count) for (int k = blockIdx.x * 256 + threadIdx.x; k < (count); k += gridDim.x * 256)

// Thread 0 gets the sum or the maximum of the block's values.
template <bool IS_SUM> __device__ double across_block(double value) {
  __shared__ double of_warp[8];
  auto merge = [](double a, double b) { return IS_SUM ? a + b : fmax(a, b); };
  for (int apart = 16; apart; apart /= 2) value = merge(value, __shfl_down_sync(~0u, value, apart));
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < 8; ++warp) value = merge(value, of_warp[warp]);
  }
  return value;
}

__device__ void add_to(double* total, double term) {
  term = across_block<true>(term);
  if (threadIdx.x == 0) atomicAdd(total, term);
}

__device__ bool is_inside(int k, int n) { return k >= n && k < n * n - n && k % n && k % n != n - 1; }

KERNEL cg_start(double* x, double* r, double* p, double* sums, int count, int n) {
  EACH(k, n * n) x[k] = 0, r[k] = p[k] = is_inside(k, n);
  EACH(k, count) sums[k] = k ? 0 : double(n - 2) * (n - 2);
}

// An iteration has three sums: the residual's square before it, p·q, and that square after it.
KERNEL cg_apply(const double* __restrict__ p, double* __restrict__ q, double* sums, int n) {
  double pq = 0;
  EACH(k, n * n) {
    if (is_inside(k, n)) pq += (q[k] = 4 * p[k] - p[k - 1] - p[k + 1] - p[k - n] - p[k + n]) * p[k];
  }
  add_to(sums + 1, pq);
}

KERNEL cg_advance(double* __restrict__ x, double* __restrict__ r, const double* __restrict__ p,
                  const double* __restrict__ q, double* sums, int n) {
  double alpha = sums[0] / sums[1], next = 0;
  EACH(k, n * n) {
    x[k] += alpha * p[k];
    double residual = r[k] -= alpha * q[k];
    next += residual * residual;
  }
  add_to(sums + 2, next);
}

KERNEL cg_turn(double* __restrict__ p, const double* __restrict__ r, const double* sums, int n) {
  double beta = sums[2] / sums[0];
  EACH(k, n * n) p[k] = r[k] + beta * p[k];
}

// A block has 256 columns of four rows.
KERNEL eliminate(double* a, int n, int k, double scale) {
  int j = k + 1 + blockIdx.x * 256 + threadIdx.x, first = k + 1 + blockIdx.y * 4;
  if (j >= n) return;
  double above = a[k * n + j], cells[4];
  for (int row = 0, i = first; row < 4 && i < n; ++row, ++i) cells[row] = a[i * n + j] - a[i * n + k] * above * scale;
  for (int row = 0, i = first; row < 4 && i < n; ++row, ++i) a[i * n + j] = cells[row];
}

KERNEL shorten(float* d, int n, int k) {
  int j = blockIdx.x * 256 + threadIdx.x, first = blockIdx.y * 4;
  if (j >= n) return;
  float onwards = d[k * n + j], cells[4];
  for (int row = 0, i = first; row < 4 && i < n; ++row, ++i) cells[row] = fminf(d[i * n + j], d[i * n + k] + onwards);
  for (int row = 0, i = first; row < 4 && i < n; ++row, ++i) d[i * n + j] = cells[row];
}

// Numbers that are not negative are ordered as their bits are.
KERNEL sweep(const double* __restrict__ u, double* __restrict__ next, long long* change, int n) {
  double most = 0;
  EACH(k, n * n) {
    if (is_inside(k, n)) most = fmax(most, fabs((next[k] = 0.2 * (u[k] + u[k - 1] + u[k + 1] + u[k - n] + u[k + n])) - u[k]));
  }
  most = across_block<false>(most);
  if (threadIdx.x == 0) atomicMax(change, __double_as_longlong(most));
}
