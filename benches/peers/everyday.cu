// The hand-written kernels that `everyday_cupy.py` runs. Sizes are multiples of their tiles.

#define KERNEL extern "C" __global__ void

// A warp for each row.
KERNEL softmax(const float* a, float* b, int len) {
  long row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
  int lane = threadIdx.x % 32;
  a += row * len, b += row * len;
  float most = -1e38f, sum = 0;
  for (int j = lane; j < len; j += 32) most = fmaxf(most, a[j]);
  for (int apart = 16; apart; apart /= 2) most = fmaxf(most, __shfl_xor_sync(~0u, most, apart));
  for (int j = lane; j < len; j += 32) sum += expf(a[j] - most);
  for (int apart = 16; apart; apart /= 2) sum += __shfl_xor_sync(~0u, sum, apart);
  for (int j = lane; j < len; j += 32) b[j] = expf(a[j] - most) / sum;
}

KERNEL transpose(const float* a, float* b, int n) {
  __shared__ float tile[32][33];
  int x = blockIdx.x * 32, y = blockIdx.y * 32;
  for (int j = threadIdx.y; j < 32; j += 8) tile[j][threadIdx.x] = a[(y + j) * n + x + threadIdx.x];
  __syncthreads();
  for (int j = threadIdx.y; j < 32; j += 8) b[(x + j) * n + y + threadIdx.x] = tile[threadIdx.x][j];
}

__constant__ float WEIGHTS[81];

// A thread has four outputs in a column, which share their loads.
KERNEL convolution(const float* a, float* b, int n) {
  int x = 4 + blockIdx.x * 32 + threadIdx.x, y = 4 + (blockIdx.y * 8 + threadIdx.y) * 4;
  if (x >= n - 4 || y + 3 >= n - 4) return;
  float sums[4] = {};
#pragma unroll
  for (int v = 0; v < 12; ++v) {
#pragma unroll
    for (int u = 0; u < 9; ++u) {
      float cell = a[(y + v - 4) * n + x + u - 4];
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        if (v - k >= 0 && v - k < 9) sums[k] += WEIGHTS[(v - k) * 9 + u] * cell;
      }
    }
  }
  for (int k = 0; k < 4; ++k) b[(y + k) * n + x] = sums[k];
}

// A particle is a position and a mass, and a velocity and a charge.
KERNEL push(float4* particles, float dt) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float4 x = particles[2 * i], v = particles[2 * i + 1];
  float kick = dt * v.w / x.w;
  v.x += kick, v.y += kick, v.z += kick;
  x.x += dt * v.x, x.y += dt * v.y, x.z += dt * v.z;
  particles[2 * i] = x, particles[2 * i + 1] = v;
}

// Sixteen pixels a thread.
KERNEL grey(const uint4* rgb, uint4* out) {
  int i = blockIdx.x * 256 + threadIdx.x;
  union { uint4 words[3]; unsigned char bytes[48]; } from;
  union { uint4 word; unsigned char bytes[16]; } to;
  for (int k = 0; k < 3; ++k) from.words[k] = rgb[3 * i + k];
  for (int k = 0; k < 16; ++k) {
    to.bytes[k] = (77 * from.bytes[3 * k] + 150 * from.bytes[3 * k + 1] + 29 * from.bytes[3 * k + 2]) >> 8;
  }
  out[i] = to.word;
}
