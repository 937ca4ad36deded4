// The forms of instruction that a GPU's assembler accepts, among those that the emulator can run.
// A line has the instruction's names, then its modifiers in any order, then its types in their order.
// `a|b` is a choice, `?` marks one that may be left out, and `@80` is the first architecture that has
// the form, or the choice that it follows.

const WORD = "s32|u32";
const WHOLE = `${WORD}|s64|u64`;
const INTEGER = `s16|u16|${WHOLE}`;
const ANY_INTEGER = `s8|u8|${INTEGER}`;
const BITS = "b16|b32|b64";
const PLAIN = `${BITS}|${INTEGER}|f32|f64`;
const HALF = "f16|f16x2";
const BRAIN = "bf16|bf16x2";
const BYTE_FLOATS = "e4m3x2|e5m2x2";
const ROUND = "rn|rz|rm|rp";
const TO_WHOLE = "rni|rzi|rmi|rpi";

const LOGIC = "and|or|xor";
const ORDER = "eq|ne|lt|le|gt|ge";
const FLOAT_TEST = `${ORDER}|equ|neu|ltu|leu|gtu|geu|num|nan ${LOGIC}?`;

const SHARED = "shared|shared::cta";
const SCOPE = "cta|gpu|sys";
const EVICTION =
  ["normal", "unchanged", "first", "last"].map((name) => `L1::evict_${name}@70|`).join("") +
  "L1::no_allocate@70";
const POLICY = "L2::evict_normal|L2::evict_unchanged|L2::evict_first|L2::evict_last";
const HINT = "L2::cache_hint@80?";
const PREFETCH = "L2::64B@75|L2::128B@75|L2::256B@80?";

/** A line for each start with each ending. */
function each(starts: readonly string[], endings: readonly string[]): string {
  return starts.flatMap((start) => endings.map((ending) => `${start} ${ending}`)).join("\n");
}

const COMPARED = [`eq|ne ${LOGIC}? ${BITS}`, `${ORDER} ${LOGIC}? ${INTEGER}`, `${FLOAT_TEST} f32|f64`];
const COMPARED_IN_WORDS = [...COMPARED, `lo|ls|hi|hs ${LOGIC}? u16|u32|u64`, `${FLOAT_TEST} ftz f32`];

const MOVED = [`v2? b8|s8|u8|${PLAIN}`, "v4|v8 b8|s8|u8|b16|s16|u16", `v4 b32|${WORD}|f32`, "b128 @70"];
const MOVED_IN_GLOBAL = [...MOVED, `v8 b32|${WORD}|f32 @100`, "v4 b64|s64|u64|f64 @100"];
const LOADS = [
  `ld weak@70? ca|cg|cs|lu|cv? const|local|param|param::entry|param::func|${SHARED}`,
  `ld|st volatile local|${SHARED}`,
  `ld relaxed|acquire ${SCOPE} ${SHARED} @70`,
];
const STORES = [
  `st weak@70? wb|cg|cs|wt? local|param|param::func|${SHARED}`,
  `st relaxed|release ${SCOPE} ${SHARED} @70`,
];
const GLOBAL_ACCESSES = [
  `ld weak@70? global? ca|cg|cs|lu|cv|${EVICTION}? ${HINT} ${PREFETCH}`,
  `ld global nc ca|cg|cs|${EVICTION}? ${HINT} ${PREFETCH}`,
  `ld volatile global? ${PREFETCH}`,
  `ld relaxed|acquire ${SCOPE} global? ${EVICTION}? ${HINT} ${PREFETCH} @70`,
  `st weak@70? global? wb|cg|cs|wt|${EVICTION}? ${HINT}`,
  "st volatile global?",
  `st relaxed|release ${SCOPE} global? ${EVICTION}? ${HINT} @70`,
];

const ATOM = "atom relaxed@70|acquire@70|release@70|acq_rel@70? cta@60|gpu@60|sys@60?";
const RED = "red relaxed@70|release@70? cta@60|gpu@60|sys@60?";
const UPDATES = [
  `add ${WORD}|u64|f32|f64@60`,
  "add noftz f16@70|f16x2@60|bf16@90|bf16x2@90|f32@90",
  `min|max ${WHOLE}`,
  `${LOGIC} b32|b64`,
  "inc|dec u32",
];
const VECTOR_UPDATES = ["add v2|v4 f32", `add noftz v2|v4 ${HALF}|${BRAIN}|f32`, "add noftz v8 f16|bf16"];

const MMA = "mma sync aligned row col";
const WMMA_SHAPE = "m16n16k16|m32n8k16|m8n32k16";
const moves = (roles: string, types: readonly string[]) =>
  each([`wmma ${roles} sync aligned row|col global|${SHARED}?`], types);
const ACCUMULATORS = [
  `${WMMA_SHAPE} f16|f32|s32@72 @70`,
  "m16n16k8 f32 @80",
  "m8n8k4 f64 @80",
  "m8n8k32|m8n8k128 s32 @75",
];
const SURFACE = "b 1d|2d|3d|a1d|a2d trap|clamp|zero";
const SURFACE_TYPES = ["v2? b8|b16|b32|b64", "v4 b8|b16|b32"];
const BARRIER = `${SHARED}? b64 @80`;

export const FORMS = `
  add|sub|div|rem|min|max|sad ${INTEGER}
  add|sub sat s32
  add|sub cc ${WHOLE}
  addc|subc cc? ${WHOLE}
  add|min|max s16x2|u16x2 @90
  min|max relu s32|s16x2 @90
  mul|mad lo|hi ${INTEGER}
  mul|mad wide s16|u16|${WORD}
  mad|madc lo|hi cc? ${WHOLE}
  mul24|mad24 lo|hi ${WORD}
  neg|abs s16|s32|s64
  dp4a ${WORD} ${WORD} @61
  dp2a lo|hi ${WORD} ${WORD} @61
  vabsdiff2|vabsdiff4 add? u32 ${WORD} ${WORD}

  ${LOGIC}|not pred|${BITS}
  shl ${BITS}
  shr ${BITS}|${INTEGER}
  shf l|r clamp|wrap b32
  popc|clz|brev|bfi b32|b64
  bfind shiftamt? ${WHOLE}
  bfe ${WHOLE}
  prmt|lop3|fns b32
  bmsk clamp|wrap b32 @70
  szext clamp|wrap ${WORD} @70

  add|sub|mul ${ROUND}? ftz? sat? f32
  add|sub|mul ${ROUND}? f64
  add|sub|mul rn? ftz? sat? ${HALF} @53
  add|sub|mul rn? ${BRAIN} @90
  fma|mad ${ROUND} ftz? sat? f32
  fma|mad|div|rcp|sqrt ${ROUND} f64
  fma rn ftz? sat? ${HALF} @53
  fma rn ftz? relu ${HALF} @80
  fma rn relu? ${BRAIN} @80
  div ${ROUND}|approx|full ftz? f32
  rcp|sqrt ${ROUND}|approx ftz? f32
  rcp approx ftz f64
  rsqrt approx ftz? f32|f64
  sin|cos|lg2|ex2 approx ftz? f32
  ex2 approx ${HALF} @75
  ex2 approx ftz ${BRAIN} @90
  tanh approx f32|${HALF} @75
  tanh approx ${BRAIN} @90
  neg|abs|min|max ftz? f32
  neg|abs|min|max f64
  neg|abs ftz? ${HALF} @53
  neg|abs ${BRAIN} @80
  min|max ftz? NaN? f32|${HALF} @80
  min|max NaN? ${BRAIN} @80
  copysign f32|f64
  testp finite|infinite|number|notanumber|normal|subnormal f32|f64

  selp ${PLAIN}
  ${each(["setp", `set ${WORD}|f32`], COMPARED_IN_WORDS)}
  ${each(["set f16@53|bf16@90"], COMPARED)}
  set ${FLOAT_TEST} ftz f16 f32 @53
  set ${FLOAT_TEST} bf16 f16|bf16 @90
  setp ${FLOAT_TEST} ftz? ${HALF} @53
  setp ${FLOAT_TEST} ${BRAIN} @90
  set ${FLOAT_TEST} ftz? s16|u16|${WORD}|f16 f16 @53
  set ${FLOAT_TEST} ftz? ${WORD}|f16x2 f16x2 @53
  set ${FLOAT_TEST} s16|u16|${WORD} bf16 @90
  set ${FLOAT_TEST} ${WORD}|bf16x2 bf16x2 @90

  cvt ${ANY_INTEGER} ${ANY_INTEGER}
  cvt sat s8 u8|${INTEGER}
  cvt sat u8 s8|${INTEGER}
  cvt sat s16 u16|${WHOLE}
  cvt sat u16 s8|s16|${WHOLE}
  cvt sat s32 u32|s64|u64
  cvt sat u32 s8|s16|s32|s64|u64
  cvt sat s64 u64
  cvt sat u64 s8|s16|s32|s64
  cvt ${ROUND} sat? f16|f64 ${ANY_INTEGER}
  cvt ${ROUND} ftz? sat? f32 ${ANY_INTEGER}|f64
  cvt ${ROUND} bf16 ${INTEGER}|f64 @90
  cvt ${TO_WHOLE} sat? ${ANY_INTEGER} f16|f64
  cvt ${TO_WHOLE} ftz? sat? ${ANY_INTEGER} f32
  cvt ${TO_WHOLE} ${INTEGER} bf16 @90
  cvt ${TO_WHOLE}? sat? f16 f16
  cvt ${TO_WHOLE}? ftz? sat? f32 f32
  cvt ${TO_WHOLE}? sat? f64 f64
  cvt ${TO_WHOLE}? bf16 bf16 @90
  cvt ${ROUND} ftz? sat? f16 f32
  cvt ${ROUND} sat? f16 f64
  cvt ftz? sat? f32 f16
  cvt ftz? sat? f64 f32
  cvt sat? f64 f16
  cvt rn|rz satfinite f16 f32 @70
  cvt rn|rz relu? satfinite? ${HALF}|${BRAIN} f32 @80
  cvt ${ROUND} ftz? bf16 f32 @80
  cvt ftz@90? f32 bf16 @80
  cvt f64 bf16 @90
  cvt ${ROUND}? f16 bf16 @90
  cvt ${ROUND}? bf16 f16 @90
  cvt rn satfinite relu? ${BYTE_FLOATS} f32|f16x2 @89
  cvt rn relu? f16x2 ${BYTE_FLOATS} @89
  cvt rna tf32 f32 @80

  mov pred|${PLAIN}|b128@70
  ${each([...LOADS, ...STORES], MOVED)}
  ldu global? v2? b8|s8|u8|${PLAIN}
  ldu global? v4 b8|s8|u8|b16|s16|u16|b32|${WORD}|f32
  ${each(GLOBAL_ACCESSES, MOVED_IN_GLOBAL)}
  ${each(
    [ATOM, RED].flatMap((name) => [`${name} ${SHARED}`, `${name} global? ${HINT}`]),
    UPDATES,
  )}
  ${each(
    [ATOM, RED].map((name) => `${name} global? ${HINT} @90`),
    VECTOR_UPDATES,
  )}
  ${each([`${ATOM} ${SHARED}`, `${ATOM} global? ${HINT}`], ["exch b32|b64|b128@90"])}
  ${ATOM} global|${SHARED}? cas b16@70|b32|b64|b128@90
  cvta to? global|const|local|${SHARED} u64
  cvta to? param|param::entry u64 @70
  isspacep global|const|local|shared
  prefetch global|local? L1|L2
  prefetch global? L2::evict_last|L2::evict_normal @80
  createpolicy fractional ${POLICY} L2::evict_first|L2::evict_unchanged? b64 @80
  fence sc|acq_rel? ${SCOPE} @70
  fence acquire|release ${SCOPE} @90
  membar cta|gl|sys

  cp async ca|cg ${SHARED} global ${HINT} ${PREFETCH} @80
  cp async commit_group|wait_group|wait_all @80
  cp async mbarrier arrive noinc? ${BARRIER}
  mbarrier init|inval ${BARRIER}
  mbarrier arrive|arrive_drop noComplete? ${BARRIER}
  mbarrier arrive|arrive_drop release cta ${BARRIER}
  mbarrier test_wait|try_wait@90 parity? ${BARRIER}
  mbarrier test_wait|try_wait@90 parity? acquire cta ${BARRIER}
  mbarrier pending_count b64 @80

  tex base|level|grad? 1d|2d|3d|a1d|a2d|cube|acube v4 ${WORD}|f32 f32
  tex base|level? 1d|2d|3d|a1d|a2d v4 ${WORD}|f32 s32
  tld4 r|g|b|a 2d|a2d|cube|acube v4 ${WORD}|f32 f32
  ${each([`suld ${SURFACE} ca|cg|cs|cv?`, `sust ${SURFACE} wb|cg|cs|wt?`], SURFACE_TYPES)}

  ${each([`${MMA} m16n8k8@75|m16n8k16@80`], ["f16 f16 f16 f16", "f32 f16 f16 f32"])}
  ${MMA} m16n8k8|m16n8k16 f32 bf16 bf16 f32 @80
  ${MMA} m16n8k4|m16n8k8 f32 tf32 tf32 f32 @80
  ${MMA} m16n8k32 f32 e4m3|e5m2 e4m3|e5m2 f32 @89
  ${MMA} m8n8k4@80|m16n8k4@90|m16n8k8@90|m16n8k16@90 ${ROUND}? f64 f64 f64 f64
  ${MMA} m8n8k16@75|m16n8k16@80|m16n8k32@80 satfinite? s32 s8|u8 s8|u8 s32
  ${MMA} m8n8k32@75|m16n8k32@80|m16n8k64@80 satfinite? s32 s4|u4 s4|u4 s32
  ${MMA} m8n8k128@75|m16n8k128@80|m16n8k256@80 xor|and@80 popc s32 b1 b1 s32
  ldmatrix sync aligned m8n8 x1|x2|x4 trans? ${SHARED}? b16 @75
  stmatrix sync aligned m8n8 x1|x2|x4 trans? ${SHARED}? b16 @90
  movmatrix sync aligned m8n8 trans b16 @75
  ${moves("load a|b", [`${WMMA_SHAPE} f16|bf16@80|s8@72|u8@72 @70`, "m16n16k8 tf32 @80", "m8n8k4 f64 @80"])}
  ${each(
    ["a row", "b col"].map((role) => `wmma load ${role} sync aligned global|${SHARED}? @75`),
    ["m8n8k32 s4|u4", "m8n8k128 b1"],
  )}
  ${moves("load c", ACCUMULATORS)}
  ${moves("store d", ACCUMULATORS)}
  ${each(
    ["wmma mma sync aligned row|col row|col"],
    [
      `${WMMA_SHAPE} f16|f32 f16|f32 @70`,
      `${WMMA_SHAPE} f32 bf16 bf16 f32 @80`,
      ...["s8", "u8"].map((type) => `${WMMA_SHAPE} satfinite? s32 ${type} ${type} s32 @72`),
      "m16n16k8 f32 tf32 tf32 f32 @80",
      `m8n8k4 ${ROUND}? f64 f64 f64 f64 @80`,
    ],
  )}
  ${each(["wmma mma sync aligned row col m8n8k32 satfinite? @75"], ["s32 s4 s4 s32", "s32 u4 u4 s32"])}
  wmma mma xor|and@80 popc sync aligned row col m8n8k128 s32 b1 b1 s32 @75

  ret|bra|call uni?
  brx idx uni?
  exit|trap
  nanosleep u32 @70
  bar cta? sync|arrive
  bar cta? red popc u32
  bar cta? red and|or pred
  bar warp sync
  barrier cta? sync|arrive aligned?
  barrier cta? red popc aligned? u32
  barrier cta? red and|or aligned? pred
  shfl sync up|down|bfly|idx b32
  vote sync all|any|uni pred
  vote sync ballot b32
  match sync any|all b32|b64 @70
  redux sync add|min|max ${WORD} @80
  redux sync ${LOGIC} b32 @80
  activemask b32`;
