// The cube60 photon benchmark as a lean scalar kernel: one medium, no detectors, no reflection, and
// a private tally for each thread. Returns the share of the light that is absorbed.

#include <math.h>
#include <stdint.h>

enum { SIDE = 60, VOXELS = SIDE * SIDE * SIDE };

static inline float uniform(uint64_t* state) {
  uint32_t low = *state, carry = *state >> 32;
  *state = low * 4294883355ull + carry;
  return (((low ^ carry) >> 9) + 0.5f) * 0x1p-23f;
}

static inline void scatter(float direction[3], uint64_t* random) {
  const float g = 0.01f;
  float ratio = (1 - g * g) / (1 - g + 2 * g * uniform(random));
  float cosine = (1 + g * g - ratio * ratio) / (2 * g), sine = sqrtf(fabsf(1 - cosine * cosine));
  float angle = 6.2831853f * uniform(random), across = sine * cosf(angle), along = sine * sinf(angle);
  float x = direction[0], y = direction[1], z = direction[2], level = sqrtf(x * x + y * y);
  if (level < 1e-4f) {
    direction[0] = across, direction[1] = along, direction[2] = copysignf(1, z) * cosine;
  } else {
    direction[0] = (x * z * across - y * along) / level + x * cosine;
    direction[1] = (y * z * across + x * along) / level + y * cosine;
    direction[2] = z * cosine - level * across;
  }
}

static void follow(uint64_t random, double* tally) {
  const float absorption = 0.005f, longest = 5e-9f * 2.99792458e11f / 1.37f;
  float offset[3] = {0, 0, 0}, direction[3] = {0, 0, 1}, weight = 1, travelled = 0, path = 0;
  float flight = -logf(uniform(&random));
  int cell[3] = {29, 29, 0};
  while (travelled < longest) {
    float distance = flight;
    int axis = -1;
    for (int k = 0; k < 3; ++k) {
      float reach = fabsf(((direction[k] >= 0) - offset[k]) / direction[k]);
      if (reach < distance) distance = reach, axis = k;
    }
    for (int k = 0; k < 3; ++k) offset[k] += direction[k] * distance;
    flight -= distance, path += distance, travelled += distance;
    if (axis < 0) {
      scatter(direction, &random);
      flight = -logf(uniform(&random));
      continue;
    }
    float left = weight * expf(-absorption * path);
    tally[(cell[2] * SIDE + cell[1]) * SIDE + cell[0]] += weight - left;
    weight = left, path = 0;
    int ascends = direction[axis] >= 0;
    offset[axis] = !ascends;
    if ((unsigned)(cell[axis] += 2 * ascends - 1) >= SIDE) return;
  }
}

static double cube60(size_t photons) {
  double absorbed = 0;
#pragma omp parallel reduction(+ : absorbed)
  {
    double* tally = calloc(VOXELS, sizeof *tally);
#pragma omp for schedule(dynamic, 64)
    for (size_t photon = 1; photon <= photons; ++photon) {
      uint64_t seed = photon * 0x9e3779b97f4a7c15ull;
      follow((seed ^ seed >> 29) * 0xbf58476d1ce4e5b9ull >> 1 | 1, tally);
    }
    for (int voxel = 0; voxel < VOXELS; ++voxel) absorbed += tally[voxel];
    free(tally);
  }
  return absorbed / photons;
}
