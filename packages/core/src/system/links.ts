// How a GPU is joined to the CPU and to other GPUs.
import { readFields } from "./fields.ts";
import { type Name, nameOf, readEach } from "./names.ts";
import { amount, flag, type Handle, KIBI, library, measure, nullIfUnavailable, optional } from "./nvml.ts";

/** A GPU's place on the PCI bus, and the state of its link. */
export interface GpuPci {
  /** As nvidia-smi prints it: "00000000:3B:00.0". */
  readonly busId: string | null;
  /** The PCI vendor id. */
  readonly vendorId: number | null;
  /** The PCI device id. */
  readonly deviceId: number | null;
  /** The PCIe generation in use. The link slows down when the GPU is idle. */
  readonly generation: number | null;
  /** The most that both the card and its slot allow. */
  readonly maxGeneration: number | null;
  /** The lanes in use. */
  readonly width: number | null;
  /** The most lanes that both the card and its slot allow. */
  readonly maxWidth: number | null;
  /** How many packets have been sent again. */
  readonly replays: number | null;
}

/** The traffic on a GPU's PCI link, in bytes a second. */
export interface GpuPciThroughput {
  /** From the GPU. */
  readonly sent: number | null;
  /** To the GPU. */
  readonly received: number | null;
}

/** One NVLink of a GPU. */
export interface GpuNvLink {
  /** Its number on this GPU. */
  readonly index: number;
  /** Whether it is up. */
  readonly active: boolean;
  /** Its generation, such as `"4.0"`. */
  readonly version: Name<"nvmlNvlinkVersion_t"> | "unknown" | null;
  /** In bytes a second, each way. */
  readonly speed: number | null;
  /** What is at the far end. */
  readonly remoteType: Name<"nvmlIntNvLinkDeviceType_t"> | "unknown" | null;
  /** The PCI address of the far end. */
  readonly remoteBusId: string | null;
  /** The bytes of data sent so far. */
  readonly sent: number | null;
  /** The bytes of data received so far. */
  readonly received: number | null;
  /** The count of each kind of error. */
  readonly errors: Readonly<Record<Name<"nvmlNvLinkErrorCounter_t">, number | null>>;
}

/** How one GPU reaches another. */
export interface GpuTopology {
  /** The nearest part of the PCI tree that both GPUs are under. */
  readonly commonAncestor: Name<"nvmlGpuTopologyLevel_t"> | "unknown" | null;
  /** For each kind of direct access, "ok" or why not. */
  readonly peerAccess: Readonly<
    Record<Name<"nvmlGpuP2PCapsIndex_t">, Name<"nvmlGpuP2PStatus_t"> | "unknown" | null>
  >;
}

/** What is nearest to a GPU, by the operating system's numbers. */
export interface GpuAffinity {
  /** The nearest CPUs. */
  readonly cpus: readonly number[] | null;
  /** The nearest NUMA nodes. */
  readonly memoryNodes: readonly number[] | null;
  /** The node of the GPU's own memory, where that is one. */
  readonly numaNode: number | null;
}

export function readPci(handle: Handle): GpuPci {
  const nvml = library();
  const info = optional(() => nvml.deviceGetPciInfo(handle));
  return {
    busId: info?.busId ?? null,
    vendorId: info && info.pciDeviceId & 0xffff,
    deviceId: info && info.pciDeviceId >>> 16,
    generation: measure(() => nvml.deviceGetCurrPcieLinkGeneration(handle)),
    maxGeneration: measure(() => nvml.deviceGetMaxPcieLinkGeneration(handle)),
    width: measure(() => nvml.deviceGetCurrPcieLinkWidth(handle)),
    maxWidth: measure(() => nvml.deviceGetMaxPcieLinkWidth(handle)),
    replays: measure(() => nvml.deviceGetPcieReplayCounter(handle)),
  };
}

export async function readPciThroughput(handle: Handle): Promise<GpuPciThroughput> {
  const { promises, nvmlPcieUtilCounter_t: counters } = library();
  const read = async (counter: number): Promise<number | null> =>
    amount(await promises.deviceGetPcieThroughput(handle, counter).catch(nullIfUnavailable), KIBI);
  return { sent: await read(counters.TX_BYTES), received: await read(counters.RX_BYTES) };
}

export function readNvLinks(handle: Handle): GpuNvLink[] {
  const nvml = library();
  const count = amount(readFields(handle, ["DEV_NVLINK_LINK_COUNT"])[0]) ?? nvml.NVML_NVLINK_MAX_LINKS;
  return Array.from({ length: count }, (_, index) => readNvLink(handle, index) ?? []).flat();
}

function readNvLink(handle: Handle, index: number): GpuNvLink | null {
  const nvml = library();
  const active = flag(() => nvml.deviceGetNvLinkState(handle, index));
  if (active === null) return null;
  const names = ["GET_SPEED", "THROUGHPUT_DATA_TX", "THROUGHPUT_DATA_RX"];
  const [speed, sent, received] = readFields(
    handle,
    names.map((name) => ({ field: `DEV_NVLINK_${name}`, scope: index })),
  );
  const megabytes = amount(speed);
  const remote = optional(() => nvml.deviceGetNvLinkRemotePciInfo(handle, index));
  return {
    index,
    active,
    version: nameOf(
      "nvmlNvlinkVersion_t",
      measure(() => nvml.deviceGetNvLinkVersion(handle, index)),
    ),
    speed: megabytes && megabytes * 1e6,
    remoteType: nameOf(
      "nvmlIntNvLinkDeviceType_t",
      optional(() => nvml.deviceGetNvLinkRemoteDeviceType(handle, index)),
    ),
    // A switch that a virtual machine cannot see has an address with every bit set.
    remoteBusId: remote && amount(remote.domain) !== null ? remote.busId : null,
    sent: amount(sent, KIBI),
    received: amount(received, KIBI),
    errors: readEach("nvmlNvLinkErrorCounter_t", (counter) =>
      measure(() => nvml.deviceGetNvLinkErrorCounter(handle, index, counter)),
    ),
  };
}

export function readTopology(from: Handle, to: Handle): GpuTopology {
  const nvml = library();
  return {
    commonAncestor: nameOf(
      "nvmlGpuTopologyLevel_t",
      optional(() => nvml.deviceGetTopologyCommonAncestor(from, to)),
    ),
    peerAccess: readEach("nvmlGpuP2PCapsIndex_t", (kind) =>
      nameOf(
        "nvmlGpuP2PStatus_t",
        optional(() => nvml.deviceGetP2PStatus(from, to, kind)),
      ),
    ),
  };
}

/** Room for the 8,192 CPUs that Linux allows. Only Linux answers, and its words have 64 bits. */
const MASK_WORDS = 128;

export function readAffinity(handle: Handle): GpuAffinity {
  const nvml = library();
  return {
    cpus: optional(() => setBits(nvml.deviceGetCpuAffinity(handle, MASK_WORDS))),
    memoryNodes: optional(() =>
      setBits(nvml.deviceGetMemoryAffinity(handle, MASK_WORDS, nvml.NVML_AFFINITY_SCOPE_NODE)),
    ),
    numaNode: measure(() => nvml.deviceGetNumaNodeId(handle)),
  };
}

function setBits(words: readonly bigint[]): number[] {
  return words.flatMap((word, index) =>
    [...word.toString(2)].reverse().flatMap((digit, bit) => (digit === "1" ? [64 * index + bit] : [])),
  );
}
