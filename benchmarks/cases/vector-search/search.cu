// CuPy's twins of the kernels in examples/vector-search/kernels.ts.
constexpr unsigned ALL_LANES = 0xffffffff;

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

__device__ Match best_of_warp(Match mine) {
  for (int step = 16; step > 0; step /= 2) {
    Match other = {__shfl_down_sync(ALL_LANES, mine.id, step), __shfl_down_sync(ALL_LANES, mine.score, step)};
    if (other.score > mine.score) mine = other;
  }
  return mine;
}

// Picks the best k of each block's candidates, best first. A block that runs out gives the id -1.
__global__ void shortlist(const Match* candidates, int count, int k, Match* picks) {
  const Match NO_MATCH = {-1, -2};
  __shared__ Match of_warps[32], best;
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  Match mine = i < count && !isnan(candidates[i].score) ? candidates[i] : NO_MATCH;
  for (int place = 0; place < k; place++) {
    Match ours = best_of_warp(mine);
    if (threadIdx.x % 32 == 0) of_warps[threadIdx.x / 32] = ours;
    __syncthreads();
    if (threadIdx.x < 32) {
      ours = best_of_warp(threadIdx.x < blockDim.x / 32 ? of_warps[threadIdx.x] : NO_MATCH);
      if (threadIdx.x == 0) picks[blockIdx.x * k + place] = best = ours;
    }
    __syncthreads();
    if (mine.id == best.id) mine = NO_MATCH;
  }
}
