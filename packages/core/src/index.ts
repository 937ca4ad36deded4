export { isAvailable } from "./backend/backend.ts";
export type { Major, StreamHandle } from "./backend/port.ts";
export { type Configuration, configure } from "./backend/settings.ts";
export {
  CompileError,
  CudaError,
  type Diagnostic,
  KernelError,
  LaunchError,
  OutOfMemoryError,
  UnsupportedError,
} from "./checks/errors.ts";
export type { Architecture } from "./compiler/architecture.ts";
export type { Compilation } from "./compiler/compile.ts";
export type { CodeKind } from "./compiler/image.ts";
export { type CodeSource, type KernelDescription, ObjectCode } from "./compiler/object-code.ts";
export type { CodeCache, CodeOptions, CompileOptions, LinkOptions } from "./compiler/options.ts";
export type { FileSource, Source } from "./compiler/source.ts";
export { compile, compileSync, link } from "./device/compile.ts";
export { Device } from "./device/device.ts";
export type { DeviceProperties } from "./device/properties.ts";
export { array, pointer, type StructOptions, struct } from "./elements/element-types.ts";
export type { HandleArgument } from "./elements/handle-argument.ts";
export {
  type ArgumentUse,
  type BufferArgument,
  KERNEL_ARGUMENT,
  type KernelArgument,
  type ValueArgument,
} from "./elements/kernel-argument.ts";
export type { BufferOf } from "./elements/region.ts";
export { decodeFloats, encodeFloats } from "./elements/small-floats.ts";
export { StructArray } from "./elements/struct-array.ts";
export { type TypeInfo, typeInfo } from "./elements/type-info.ts";
export type {
  AnyHostArray,
  ArgumentOf,
  ArrayType,
  ComplexType,
  ElementType,
  ElementTypeOf,
  FieldType,
  HostArray,
  HostArrayFor,
  InputOf,
  PointerTo,
  PointerType,
  ScalarType,
  SmallFloatType,
  StructFields,
  StructType,
  ValueOf,
  VectorType,
} from "./elements/types.ts";
export type { DotOptions } from "./graph/blueprint.ts";
export type { GraphBody, GraphBodyBuilder } from "./graph/body.ts";
export { GraphCondition, type GraphConditionOptions } from "./graph/condition.ts";
export { type GraphAllocOptions, GraphDefinition } from "./graph/definition.ts";
export type { GraphOptions } from "./graph/executable.ts";
export { Graph } from "./graph/graph.ts";
export type { GraphNodeKind } from "./graph/kinds.ts";
export type { GraphMemory } from "./graph/memory.ts";
export {
  type GraphAllocNode,
  GraphNode,
  type GraphNodeOptions,
  type GraphNodeParameters,
} from "./graph/node.ts";
export type { GraphSource, NodeSetters } from "./graph/setters.ts";
export type { KernelAttributes } from "./kernel/attributes.ts";
export type { Dimensions, LaunchConfig, LaunchOptions } from "./kernel/config.ts";
export type { ForeignKernelOptions } from "./kernel/foreign.ts";
export { Kernel, type KernelParameter } from "./kernel/kernel.ts";
export { Module } from "./kernel/module.ts";
export type { Occupancy } from "./kernel/occupancy.ts";
export type { UnsafeOptions } from "./memory/allocation/clear.ts";
export type { MemoryKind } from "./memory/allocation/extent.ts";
export type { MemoryInfo } from "./memory/allocation/info.ts";
export type { ManagedLocation } from "./memory/allocation/location.ts";
export {
  MemoryPool,
  type PoolOptions,
  type PoolReuse,
  type PoolStatistics,
} from "./memory/allocation/memory-pool.ts";
export type { MemoryResource } from "./memory/allocation/memory-resource.ts";
export type { MemoryChange } from "./memory/allocation/owned-memory.ts";
export type { BufferCopy } from "./memory/buffers/copy-batch.ts";
export type { AllocOptions, FromOptions } from "./memory/buffers/create.ts";
export {
  DeviceBuffer,
  type IntoArrayOptions,
  type TransferOptions,
} from "./memory/buffers/device-buffer.ts";
export { GrowableBuffer, type GrowableOptions } from "./memory/buffers/growable-buffer.ts";
export { type HostBuffer, PinnedBuffer } from "./memory/buffers/host-buffer.ts";
export type { BufferPrefetch, ManagedAdvice, PrefetchOptions } from "./memory/buffers/managed-buffer.ts";
export { ManagedBuffer } from "./memory/buffers/managed-buffer.ts";
export { type Strided, StridedView, type StridedViewOptions } from "./memory/buffers/strided-view.ts";
export { Adopted } from "./memory/interop/adopted.ts";
export type { SharedBufferHandle } from "./memory/interop/offer.ts";
export type { WrapOptions } from "./memory/interop/wrap.ts";
export { IpcEvent, type IpcEventHandle } from "./memory/ipc/event.ts";
export type { IpcBufferHandle } from "./memory/ipc/export.ts";
export type { IpcHandle } from "./memory/ipc/handle.ts";
export type { ImportBufferOptions } from "./memory/ipc/import.ts";
export type { ExportedPiece, VirtualHandleType } from "./memory/ipc/pieces.ts";
export { ImportedPool, IpcPool, type IpcPoolHandle, type IpcPoolOptions } from "./memory/ipc/pool.ts";
export type { CopyOptions } from "./memory/transfers/copy-hints.ts";
export type { MemoryAccess } from "./queue/access.ts";
export type { Boundary } from "./queue/boundary.ts";
export type { Nameable } from "./queue/naming.ts";
export type { Wait, WaitOptions } from "./queue/wait.ts";
export type { Submission } from "./queue/work.ts";
export type { ArgumentsOf } from "./signature/declared.ts";
export {
  type LengthParameter,
  lengthOf,
  type ParameterType,
  type StatusParameter,
  type StridesParameter,
  status,
  stridesOf,
} from "./signature/implicit.ts";
export type { Signatures, SignaturesOf } from "./signature/literal.ts";
export type { DefaultStream, StreamOptions, WrapStreamOptions } from "./stream/create.ts";
export type { ForeignWork } from "./stream/enqueue.ts";
export { Event, type EventOptions } from "./stream/event.ts";
export type { HostFunction, NativeHostFunction } from "./stream/host-function.ts";
export { Partition } from "./stream/partition.ts";
export type { PartitionOptions, PartitionRequest } from "./stream/split.ts";
export { type EnqueueOptions, Stream } from "./stream/stream.ts";
export type { AllocArrayOptions, MipmappedArrayOptions } from "./texture/allocate.ts";
export type { ChannelOf, TexelType } from "./texture/formats.ts";
export type { TextureArrayOptions } from "./texture/geometry.ts";
export { MipmappedArray } from "./texture/mipmapped-array.ts";
export {
  GLBuffer,
  type GLBufferOptions,
  GLImage,
  type GLImageOptions,
  type GLMapOptions,
  type GLResource,
} from "./texture/opengl.ts";
export type { AddressMode, TextureOptions } from "./texture/sampling.ts";
export { TensorMap, type TensorMapOptions } from "./texture/tensor-map.ts";
export { Surface, Texture, type TextureSource } from "./texture/texture.ts";
export { type TexelMemory, TextureArray } from "./texture/texture-array.ts";
