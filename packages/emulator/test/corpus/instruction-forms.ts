// Every form of instruction that is recorded by itself. A line is an opcode, then the types of its result and
// sources. Braces list alternatives, and `T` and `U` stand for the first and second type in the opcode.
// `count`, `lane` and `offset` are 32-bit operands from a small range; `memory` is an address that holds a T.
import type { Tolerance } from "./case.ts";

const INT = "{s16,u16,s32,u32,s64,u64}";
const WHOLE = "{s32,u32,s64,u64}";
const BITS = "{b16,b32,b64}";
const ROUND = "{rn,rz,rm,rp}";
const HALF = "{f16,f16x2,bf16,bf16x2}";
const FLOAT_TEST = "{eq,ne,lt,le,gt,ge,equ,neu,ltu,leu,gtu,geu,num,nan}";

export const EXACT_FORMS = `
  {add,sub,mul.lo,mul.hi,div,rem,min,max}.${INT} T T T
  {add,sub}.sat.s32 T T T
  {add,min,max}.{s16x2,u16x2} T T T
  {min,max}.relu.{s32,s16x2} T T T
  {mad.lo,mad.hi,sad}.${INT} T T T T
  mul.wide.{s16,u16} b32 T T
  mul.wide.{s32,u32} b64 T T
  mad.wide.{s16,u16} b32 T T b32
  mad.wide.{s32,u32} b64 T T b64
  mul24.{lo,hi}.{s32,u32} T T T
  mad24.{lo,hi}.{s32,u32} T T T T
  {addc,subc,add,sub}.cc.{u32,s64} T T T
  {mad,madc}.{lo,hi}.cc.{s32,u32,u64} T T T T
  {neg,abs}.{s16,s32,s64} T T
  {dp4a,dp2a.lo,dp2a.hi}.{s32,u32}.{s32,u32} T T U T
  vabsdiff{2,4}.u32.{u32.u32,s32.s32}{,.add} T T T T
  {and,or,xor}.{pred,b16,b32,b64} T T T
  not.{pred,b16,b32,b64} T T
  {shl,shr}.${BITS} T T count
  shr.${INT} T T count
  shf.{l,r}.{clamp,wrap}.b32 T T T count
  {popc,clz}.{b32,b64} u32 T
  brev.{b32,b64} T T
  bfind{,.shiftamt}.${WHOLE} u32 T
  bfe.${WHOLE} T T count count
  bfi.{b32,b64} T T T count count
  prmt.b32 T T T T
  lop3.b32 T T T T {0x96,0xe8,0x1b}
  fns.b32 T T lane offset
  bmsk.{clamp,wrap}.b32 T count count
  szext.{clamp,wrap}.{s32,u32} T T count
  selp.{b16,s32,u64,f32,f64} T T T pred
  setp.{eq,ne,lt,le,gt,ge}.${INT} pred T T
  setp.{lo,ls,hi,hs}.u32 pred T T
  setp.lt.{and,or,xor}.{s32,f32} pred T T pred
  setp.${FLOAT_TEST}.{f32,ftz.f32,f64,f16} pred T T
  setp.{lt,neu}.{bf16,ftz.f16} pred T T
  set.{lt,ne}.{u32,f32}.{s32,u64,f32,f64} T U U
  set.le.{bf16.f32,f16.s32} T U U
  set.ge.and.s32.f32 T U U pred
  set.{eq,gtu}.{f16.f16,f16x2.f16x2,u32.f16x2,bf16x2.bf16x2,u32.bf16x2,u16.f16} T U U
  {add,sub,mul}.${ROUND}.{f32,ftz.f32,sat.f32,f64} T T T
  fma.${ROUND}.{f32,ftz.f32,sat.f32,f64} T T T T
  mad.rn.{f32,f64} T T T T
  div.${ROUND}.{f32,ftz.f32,f64} T T T
  {sqrt,rcp}.${ROUND}.{f32,ftz.f32,f64} T T
  {add,sub,mul}.rn.${HALF} T T T
  {add,mul}.rn.{ftz,sat}.{f16,f16x2} T T T
  fma.rn{,.relu}.${HALF} T T T T
  fma.rn.{ftz,sat}.f16 T T T T
  {neg,abs}.{f32,ftz.f32,f64,f16,f16x2,bf16,bf16x2} T T
  {min,max}.{f32,ftz.f32,NaN.f32,f64,NaN.f16,f16,f16x2,bf16,bf16x2} T T T
  {min,max}.{ftz.f16,NaN.bf16x2,ftz.NaN.f32} T T T
  {neg,abs}.ftz.f16 T T
  copysign.{f32,f64} T T T
  testp.{finite,infinite,number,notanumber,normal,subnormal}.{f32,f64} pred T
  cvt.{s8,u8,s16,u16,s32,u32,s64,u64}.{s8,u8,s16,u16,s32,u32,s64,u64} T U
  cvt.sat.{s8,u8,s16,u16}.${WHOLE} T U
  cvt.sat.{s32.u32,u32.s32,s32.s64,u32.u64,u32.s64,s64.u64,u64.s64,u64.s32} T U
  cvt.${ROUND}.{f16,f32,f64}.${WHOLE} T U
  cvt.rn.{f16,f32,f64}.{s8,u8,s16,u16} T U
  cvt.{rn,rz}.bf16.{s16,s32,u64} T U
  cvt.{rni,rzi,rmi,rpi}.${WHOLE}.{f16,f32,f64} T U
  cvt.rzi.{s8,u8,s16,u16}.{f16,f32,f64} T U
  cvt.{rni,rzi}.{s32,u64}.bf16 T U
  cvt.rpi.ftz.{s32,f32}.f32 T U
  cvt.{rni,rzi,rmi,rpi}.{f16.f16,bf16.bf16,f32.f32,f64.f64} T U
  cvt.${ROUND}.{f32.f64,ftz.f32.f64,f16.f32,f16.f64,bf16.f32,bf16.f64} T U
  cvt.{f64.f32,ftz.f64.f32,f32.f16,f64.f16,f32.bf16,sat.f32.f32,ftz.f32.f32,sat.f64.f64} T U
  cvt.{rn.f16.bf16,rn.bf16.f16,f64.bf16,rn.relu.f16.f32,rn.sat.f16.f32,rn.sat.f32.f64,rn.ftz.f16.f32,sat.f32.f16} T U
  cvt.{rn.sat.f32.s32,rzi.sat.s32.f32,rmi.ftz.u64.f32,ftz.f32.f16} T U
  cvt.{rn,rz}{,.relu}.{f16x2,bf16x2}.f32 T U U
  {atom,red}.{global,shared}.add.{u32,s32,u64,f32,f64,noftz.f16,noftz.f16x2,noftz.bf16,noftz.bf16x2} T memory T
  cvt.{rn,rz}{,.relu}.satfinite.{f16,bf16}.f32 T U
  cvt.rn.satfinite.{f16x2,bf16x2}.f32 T U U
  cvt.{rn.ftz.bf16.f32,ftz.f32.bf16} T U
  cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f32 T U U
  cvt.rn.satfinite{,.relu}.{e4m3x2,e5m2x2}.f16x2 T U
  cvt.rn{,.relu}.f16x2.{e4m3x2,e5m2x2} T U
  cvt.rna.tf32.f32 u32 T
  atom.shared.{min,max}.{s64,u64} T memory T
  atom.shared.cas.${BITS} T memory T T
  atom.global.{min,max}.${WHOLE} T memory T
  atom.global.{and,or,xor,exch}.{b32,b64} T memory T
  atom.global.{inc,dec}.u32 T memory T
  atom.global.cas.${BITS} T memory T T
`;

/** The bounds are those that docs/emulator-ptx.md states. */
export const APPROXIMATE_FORMS: readonly (readonly [string, Tolerance])[] = [
  ["{rcp,sqrt,rsqrt,ex2}.approx{,.ftz}.f32 T T", { ulps: 2 }],
  ["div.{approx,full}{,.ftz}.f32 T T T", { ulps: 2 }],
  ["lg2.approx{,.ftz}.f32 T T", { ulps: 2, absolute: 2 ** -22 }],
  ["{sin,cos}.approx{,.ftz}.f32 T angle", { absolute: 2 ** -20 }],
  ["tanh.approx.f32 T T", { ulps: 2 ** 8 }],
  ["rsqrt.approx.f64 T T", { ulps: 2 }],
  ["{rcp,rsqrt}.approx.ftz.f64 T T", { ulps: 2 ** 33 }],
  ["{ex2.approx.f16,ex2.approx.f16x2,ex2.approx.ftz.bf16,tanh.approx.f16,tanh.approx.bf16} T T", { ulps: 1 }],
];
