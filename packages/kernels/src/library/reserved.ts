// The names that C++, NVRTC's built-in declarations or PTX have taken, so that a kernel cannot have them.

const KEYWORDS = `alignas alignof and asm auto bitand bitor bool break case catch char class compl concept const consteval
constexpr constinit continue decltype default delete do double else enum explicit export extern false float for friend goto if
inline int long mutable namespace new noexcept not nullptr operator or private protected public register requires restrict return
short signed sizeof static struct switch template this throw true try typedef typeid typename typeof union unsigned using virtual
void volatile while xor (and|or|not|xor)_eq \\w+_(cast|t) co_\\w+ static_assert thread_local`;

const DECLARED = `main std STD CUDARTAPI NOMINMAX THROWBADALLOC nv linux unix NULL assert v?printf malloc free alloca mem(cpy|set) clock(64)? va_\\w+ dim3 warpSize
(block|grid)Dim (block|thread)Idx u?(char|short|int|long|longlong|float|double)[1-4](_\\w+)?
(cuda|atomic|tex|surf)[A-Z\\d]\\w* CU\\w+ make_\\w+[1-4] [A-Z][A-Z\\d]*_[A-Z\\d_]+`;

const MATHS = `a?(sin|cos|tan)h? atan2 (sin|cos|sincos)(pi)? exp(2|10|m1)? log(2|10|1p|b)? ilogb r?(sqrt|cbrt|hypot) r?norm([34]d)?
normcdf(inv)? erf[cx]*(inv)? [lt]gamma [jy][01n] cyl_bessel_i[01] powi? [fl]?l?abs (f|u|ll|ull)?(min|max) ceil floor trunc l?l?(round|rint)
nearbyint fmod modf remainder remquo fma fdim fdivide frexp ldexp scalbl?n copysign nextafter nan signbit is(nan|inf|finite) saturate`;

let pattern: RegExp | undefined;

export function isReserved(name: string): boolean {
  const either = (words: string): string => words.split(/\s+/).join("|");
  pattern ??= new RegExp(`^(${either(KEYWORDS)}|${either(DECLARED)}|(${either(MATHS)})[fl]?)$`);
  return pattern.test(name);
}
