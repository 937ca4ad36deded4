// Each fetch kernel runs one thread for each point: x, y, z, and a layer or a level.
#define FETCH(name, Texel, expression)                                                       \
  __global__ void name(cudaTextureObject_t texture, const float4* points, Texel* out) {      \
    float4 p = points[blockIdx.x];                                                           \
    out[blockIdx.x] = expression;                                                            \
  }

FETCH(byIndex, float, tex1Dfetch<float>(texture, p.x))
FETCH(line, float, tex1D<float>(texture, p.x))
FETCH(plane, float, tex2D<float>(texture, p.x, p.y))
FETCH(volume, float, tex3D<float>(texture, p.x, p.y, p.z))
FETCH(lines, float, tex1DLayered<float>(texture, p.x, p.w))
FETCH(planes, float, tex2DLayered<float>(texture, p.x, p.y, p.w))
FETCH(cube, float, texCubemap<float>(texture, p.x, p.y, p.z))
FETCH(cubes, float, texCubemapLayered<float>(texture, p.x, p.y, p.z, p.w))
FETCH(atLevel, float, tex2DLod<float>(texture, p.x, p.y, p.w))
FETCH(cubeAtLevel, float, texCubemapLod<float>(texture, p.x, p.y, p.z, p.w))
FETCH(bySlope, float, tex2DGrad<float>(texture, p.x, p.y, make_float2(p.z, 0), make_float2(0, p.w)))
FETCH(floats, float4, tex2D<float4>(texture, p.x, p.y))
FETCH(integers, int4, tex2D<int4>(texture, p.x, p.y))
FETCH(gather, float4, tex2Dgather<float4>(texture, p.x, p.y))

// Each paint kernel runs one block for each texel, and adds the texel's index to it.
#define PAINT(name, kind, ...)                                              \
  __global__ void name(cudaSurfaceObject_t surface) {                       \
    int x = blockIdx.x * sizeof(float), y = blockIdx.y, z = blockIdx.z;     \
    float index = (z * gridDim.y + y) * gridDim.x + blockIdx.x;             \
    surf##kind##write(surf##kind##read<float>(surface, __VA_ARGS__) + index, surface, __VA_ARGS__); \
  }

PAINT(paintLine, 1D, x)
PAINT(paintPlane, 2D, x, y)
PAINT(paintVolume, 3D, x, y, z)
PAINT(paintLines, 1DLayered, x, y)
PAINT(paintPlanes, 2DLayered, x, y, z)
PAINT(paintCube, Cubemap, x, y, z)
PAINT(paintCubes, CubemapLayered, x, y, z)

struct Material {
  float scale;
  cudaTextureObject_t texture;
};

__global__ void shade(Material material, float* out) { *out = material.scale * tex1D<float>(material.texture, 0); }

__global__ void fromTable(const cudaTextureObject_t* table, float* out) { *out = tex1D<float>(table[0], 0); }
