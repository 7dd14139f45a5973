// Tuned kernels for the loops of src/further.rs that no library has. Each is for the benchmark's sizes.

#define KERNEL extern "C" __global__ void
#define EACH(name, count) _Pragma("unroll") for (int name = 0; name < count; ++name)

// A block of 256 for each row of 2048, which stays in registers.
KERNEL layer_norm(const float4* a, const float4* gain, float4* b) {
  __shared__ float2 of_warp[8];
  float4 x[2];
  float sum = 0, squares = 0;
  EACH(part, 2) {
    float4 v = x[part] = a[blockIdx.x * 512 + part * 256 + threadIdx.x];
    sum += v.x + v.y + v.z + v.w, squares += v.x * v.x + v.y * v.y + v.z * v.z + v.w * v.w;
  }
  EACH(round, 5) sum += __shfl_xor_sync(~0u, sum, 1 << round), squares += __shfl_xor_sync(~0u, squares, 1 << round);
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = {sum, squares};
  __syncthreads();
  sum = squares = 0;
  EACH(warp, 8) sum += of_warp[warp].x, squares += of_warp[warp].y;
  float mean = sum / 2048, scale = rsqrtf(squares / 2048 - mean * mean + 1e-5f);
  EACH(part, 2) {
    float4 v = x[part], g = gain[part * 256 + threadIdx.x];
    auto of = [=](float v, float g) { return (v - mean) * scale * g + 1; };
    b[blockIdx.x * 512 + part * 256 + threadIdx.x] = {of(v.x, g.x), of(v.y, g.y), of(v.z, g.z), of(v.w, g.w)};
  }
}

// Blocks of 32 x 8 turn tiles of 32 x 32.
KERNEL channels_last(const float* a, float* b, int channels, int pixels) {
  __shared__ float tile[32][33];
  int image = blockIdx.z * channels * pixels, channel = blockIdx.x * 32, pixel = blockIdx.y * 32;
  EACH(n, 4) tile[threadIdx.y + 8 * n][threadIdx.x] = a[image + (channel + threadIdx.y + 8 * n) * pixels + pixel + threadIdx.x];
  __syncthreads();
  EACH(n, 4) b[image + (pixel + threadIdx.y + 8 * n) * channels + channel + threadIdx.x] = tile[threadIdx.x][threadIdx.y + 8 * n];
}

// A warp for each row of 1000.
KERNEL argmax(const float4* a, float* winners) {
  int row = (blockIdx.x * 256 + threadIdx.x) / 32, lane = threadIdx.x % 32, at = 0;
  float best = -1e38f;
  float4 x[8];
  EACH(n, 8) x[n] = lane + 32 * n < 250 ? a[row * 250 + lane + 32 * n] : float4{best, best, best, best};
  EACH(n, 8) {
    float parts[] = {x[n].x, x[n].y, x[n].z, x[n].w};
    EACH(part, 4) if (parts[part] > best) best = parts[part], at = 4 * (lane + 32 * n) + part;
  }
  EACH(round, 5) {
    float other = __shfl_xor_sync(~0u, best, 1 << round);
    int where = __shfl_xor_sync(~0u, at, 1 << round);
    if (other > best || (other == best && where < at)) best = other, at = where;
  }
  if (lane == 0) winners[row] = at;
}

// Two points a thread, and the 64 centres in shared memory.
KERNEL nearest_centre(const float4* points, const float4* centres, float* nearest) {
  __shared__ float4 shared[256];
  shared[threadIdx.x] = centres[threadIdx.x];
  int first = blockIdx.x * 512 + threadIdx.x, at[2] = {};
  float4 own[2][4];
  float best[2] = {1e38f, 1e38f};
  EACH(p, 2) EACH(d, 4) own[p][d] = points[4 * (first + 256 * p) + d];
  __syncthreads();
#pragma unroll 4
  for (int k = 0; k < 64; ++k) EACH(p, 2) {
    float square = 0;
    EACH(d, 4) {
      float4 a = own[p][d], c = shared[4 * k + d];
      float gaps[] = {a.x - c.x, a.y - c.y, a.z - c.z, a.w - c.w};
      EACH(n, 4) square = fmaf(gaps[n], gaps[n], square);
    }
    if (square < best[p]) best[p] = square, at[p] = k;
  }
  EACH(p, 2) nearest[first + 256 * p] = at[p];
}

__constant__ float TAPS[33];

// Four neighbouring results a thread, from a window in registers.
KERNEL fir(const float4* x, float4* y) {
  int i = blockIdx.x * 256 + threadIdx.x;
  float window[36], sums[4] = {};
  EACH(n, 9) {
    float4 v = x[i + n];
    window[4 * n] = v.x, window[4 * n + 1] = v.y, window[4 * n + 2] = v.z, window[4 * n + 3] = v.w;
  }
  EACH(k, 33) EACH(part, 4) sums[part] = fmaf(TAPS[k], window[part + k], sums[part]);
  y[i] = {sums[0], sums[1], sums[2], sums[3]};
}

// Tiles of 128 x 128 in shared memory, and of 8 x 8 in registers.
KERNEL __launch_bounds__(256, 2) min_plus(const float* __restrict__ a, float* b, int n) {
  __shared__ __align__(16) float left[16][132], right[16][128];
  int top = blockIdx.y * 128, side = blockIdx.x * 128, row = threadIdx.x / 16 * 8, column = threadIdx.x % 16 * 4;
  float least[8][8];
  EACH(v, 8) EACH(u, 8) least[v][u] = 1e38f;
  for (int first = 0; first < n; first += 16) {
    EACH(round, 8) {
      int cell = threadIdx.x + 256 * round;
      left[cell % 16][cell / 16] = a[(top + cell / 16) * n + first + cell % 16];
      right[cell / 128][cell % 128] = a[(first + cell / 128) * n + side + cell % 128];
    }
    __syncthreads();
    EACH(k, 16) EACH(v, 8) EACH(u, 8) least[v][u] = fminf(least[v][u], left[k][row + v] + right[k][column + u % 4 + u / 4 * 64]);
    __syncthreads();
  }
  EACH(v, 8) EACH(u, 8) b[(top + row + v) * n + side + column + u % 4 + u / 4 * 64] = least[v][u];
}

// Two results a thread.
KERNEL pooling(const float4* a, float2* b, int n) {
  int x = blockIdx.x * 256 + threadIdx.x, y = blockIdx.y;
  float4 upper = a[2 * y * (n / 4) + x], lower = a[(2 * y + 1) * (n / 4) + x];
  b[y * (n / 4) + x] = {fmaxf(fmaxf(upper.x, upper.y), fmaxf(lower.x, lower.y)), fmaxf(fmaxf(upper.z, upper.w), fmaxf(lower.z, lower.w))};
}

// Four columns of eight rows a thread, loaded and stored as words.
KERNEL sobel(const unsigned* __restrict__ image, unsigned* edges, int n) {
  int word = blockIdx.x * 128 + threadIdx.x, words = n / 4, top = blockIdx.y * 8, pixel[10][6];
  EACH(v, 10) {
    const unsigned* row = image + min(max(top + v - 1, 0), n - 1) * words;
    unsigned own = row[word];
    pixel[v][0] = row[max(word - 1, 0)] >> 24, pixel[v][5] = row[min(word + 1, words - 1)] & 255;
    EACH(u, 4) pixel[v][u + 1] = own >> 8 * u & 255;
  }
  EACH(v, 8) {
    unsigned packed = 0;
    EACH(u, 4) {
      auto at = [&](int down, int across) { return pixel[v + down][u + across]; };
      int across = at(0, 2) + 2 * at(1, 2) + at(2, 2) - at(0, 0) - 2 * at(1, 0) - at(2, 0);
      int down = at(2, 0) + 2 * at(2, 1) + at(2, 2) - at(0, 0) - 2 * at(0, 1) - at(0, 2);
      packed |= min(abs(across) + abs(down), 255) << 8 * u;
    }
    packed &= (word == 0 ? ~0xffu : ~0u) & (word == words - 1 ? 0xffffffu : ~0u);
    if (top + v > 0 && top + v < n - 1) edges[(top + v) * words + word] = packed;
  }
}
