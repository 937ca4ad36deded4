// Both kernels give one warp to each piece of work, so that its 32 lanes read neighbouring memory.
constexpr unsigned ALL_LANES = 0xffffffff;
constexpr float TAKEN = -2; // Below any cosine.

__global__ void score(const float* vectors, int rows, int width, const float* query, float* scores) {
  size_t row = (size_t(blockIdx.x) * blockDim.x + threadIdx.x) / 32;
  int lane = threadIdx.x % 32;
  if (row >= rows) return;

  float sum = 0;
  for (int i = lane; i < width; i += 32) sum += vectors[row * width + i] * query[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(ALL_LANES, sum, step);
  if (lane == 0) scores[row] = sum;
}

struct Match {
  int id;
  float score;
};

// Takes the best k of each block's chunk out of `scores`. A chunk that runs out gives the id -1.
__global__ void shortlist(float* scores, int rows, int chunk, int k, Match* matches) {
  int start = blockIdx.x * chunk, end = min(start + chunk, rows);
  for (int place = 0; place < k; place++) {
    Match best = {-1, TAKEN};
    for (int id = start + threadIdx.x; id < end; id += 32) {
      if (scores[id] > best.score) best = {id, scores[id]};
    }
    for (int step = 16; step > 0; step /= 2) {
      Match other = {__shfl_down_sync(ALL_LANES, best.id, step), __shfl_down_sync(ALL_LANES, best.score, step)};
      if (other.score > best.score) best = other;
    }
    if (threadIdx.x == 0) {
      matches[blockIdx.x * k + place] = best;
      if (best.id >= 0) scores[best.id] = TAKEN;
    }
    __syncwarp();
  }
}
