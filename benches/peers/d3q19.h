// One cell of a D3Q19 step, for the CUDA and the OpenMP peer.

QUALIFIER void collide(const float* __restrict__ old, float* __restrict__ fresh, int side, int x, int y, int z) {
  const int c[19][3] = {{0, 0, 0},  {1, 0, 0},   {-1, 0, 0}, {0, 1, 0},  {0, -1, 0}, {0, 0, 1},   {0, 0, -1},
                        {1, 1, 0},  {-1, -1, 0}, {1, -1, 0}, {-1, 1, 0}, {1, 0, 1},  {-1, 0, -1}, {1, 0, -1},
                        {-1, 0, 1}, {0, 1, 1},   {0, -1, -1}, {0, 1, -1}, {0, -1, 1}};
#define FROM(at, by) (by == 1 ? (at == 0 ? side - 1 : at - 1) : by == -1 ? (at == side - 1 ? 0 : at + 1) : at)
  float f[19], density = 0, ux = 0, uy = 0, uz = 0;
#pragma GCC unroll 19
  for (int q = 0; q < 19; ++q) {
    f[q] = old[((q * side + FROM(x, c[q][0])) * side + FROM(y, c[q][1])) * side + FROM(z, c[q][2])];
    density += f[q], ux += f[q] * c[q][0], uy += f[q] * c[q][1], uz += f[q] * c[q][2];
  }
  float inverse = 1 / density;
  ux *= inverse, uy *= inverse, uz *= inverse;
  float rest = 1 - 1.5f * (ux * ux + uy * uy + uz * uz);
#pragma GCC unroll 19
  for (int q = 0; q < 19; ++q) {
    float weight = q == 0 ? 1.0f / 3 : q < 7 ? 1.0f / 18 : 1.0f / 36;
    float along = c[q][0] * ux + c[q][1] * uy + c[q][2] * uz;
    fresh[((q * side + x) * side + y) * side + z] = f[q] + 1.2f * (weight * density * (rest + along * (3 + 4.5f * along)) - f[q]);
  }
}
