// CuPy's twins of the kernels in examples/vector-search/kernels.ts.
constexpr unsigned ALL_LANES = 0xffffffff;
constexpr float TAKEN = -2; // Below any cosine.

struct Match {
  int id;
  float score;
};

__global__ void score(const float* vectors, int rows, int width, const float* query, Match* matches) {
  size_t row = (size_t(blockIdx.x) * blockDim.x + threadIdx.x) / 32;
  int lane = threadIdx.x % 32;
  if (row >= rows) return;

  float sum = 0;
  for (int i = lane; i < width; i += 32) sum += vectors[row * width + i] * query[i];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(ALL_LANES, sum, step);
  if (lane == 0) matches[row] = {int(row), sum};
}

// Takes the best k of each block's chunk out of `matches`, best first. A chunk that runs out gives the id -1.
__global__ void shortlist(Match* matches, int count, int chunk, int k, Match* picks) {
  int start = blockIdx.x * chunk, end = min(start + chunk, count);
  for (int place = 0; place < k; place++) {
    int best = -1;
    float highest = TAKEN;
    for (int i = start + threadIdx.x; i < end; i += 32) {
      if (matches[i].score > highest) best = i, highest = matches[i].score;
    }
    for (int step = 16; step > 0; step /= 2) {
      int other = __shfl_down_sync(ALL_LANES, best, step);
      float otherScore = __shfl_down_sync(ALL_LANES, highest, step);
      if (otherScore > highest) best = other, highest = otherScore;
    }
    if (threadIdx.x == 0) {
      picks[blockIdx.x * k + place] = {best < 0 ? -1 : matches[best].id, highest};
      if (best >= 0) matches[best].score = TAKEN;
    }
    __syncwarp();
  }
}
