// A block for each point: x, y, z, and a layer or a level. Results are four words, whatever their type.
#define FETCH(name, expression)                                                                 \
  extern "C" __global__ void name(cudaTextureObject_t t, const float4* points, float4* out) {   \
    float4 p = points[blockIdx.x];                                                              \
    auto texel = expression;                                                                    \
    out[blockIdx.x] = *(float4*)&texel;                                                         \
  }

FETCH(by_index, tex1Dfetch<float4>(t, (int)p.x))
FETCH(line, tex1D<float4>(t, p.x))
FETCH(plane, tex2D<float4>(t, p.x, p.y))
FETCH(integers, tex2D<int4>(t, p.x, p.y))
FETCH(volume, tex3D<float4>(t, p.x, p.y, p.z))
FETCH(lines, tex1DLayered<float4>(t, p.x, (int)p.w))
FETCH(planes, tex2DLayered<float4>(t, p.x, p.y, (int)p.w))
FETCH(cube, texCubemap<float4>(t, p.x - 0.5f, p.y - 0.5f, p.z - 0.5f))
FETCH(cubes, texCubemapLayered<float4>(t, p.x - 0.5f, p.y - 0.5f, p.z - 0.5f, (int)p.w))
FETCH(gather, tex2Dgather<float4>(t, p.x, p.y, 1))
FETCH(at_level, tex2DLod<float4>(t, p.x, p.y, p.w))
FETCH(volume_at_level, tex3DLod<float4>(t, p.x, p.y, p.z, p.w))
FETCH(by_slope, tex2DGrad<float4>(t, p.x, p.y, {p.w / 8, 0}, {0, p.z / 8}))

#define AT(Type) (int)p.x * (int)sizeof(Type)
FETCH(read_zero, surf2Dread<uint4>(t, AT(uint4), p.y, cudaBoundaryModeZero))
FETCH(read_clamp, surf3Dread<uint4>(t, AT(uint4), p.y, p.z, cudaBoundaryModeClamp))
FETCH(read_layers, surf2DLayeredread<uint4>(t, AT(uint4), p.y, p.w, cudaBoundaryModeZero))
FETCH(read_parts, make_uint4(surf2Dread<unsigned char>(t, AT(char), p.y, cudaBoundaryModeZero),
                             surf2Dread<ushort2>(t, AT(ushort2), p.y, cudaBoundaryModeZero).y,
                             surf2Dread<unsigned long long>(t, AT(long long), p.y, cudaBoundaryModeZero) >> 32,
                             surf2Dread<uchar4>(t, AT(uchar4), p.y, cudaBoundaryModeClamp).z))
FETCH(write_then_read, (surf1Dwrite(make_short2(blockIdx.x, -p.y), t, 16 * blockIdx.x + 4, cudaBoundaryModeZero),
                        surf1Dread<uint4>(t, 16 * blockIdx.x, cudaBoundaryModeZero)))
