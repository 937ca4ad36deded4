packages:
  - packages/*
  - tools/*
  - benchmarks
  - examples
onlyBuiltDependencies:
  - esbuild
