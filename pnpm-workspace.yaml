packages:
  - packages/*
  - tools/*
  - benchmarks
  - examples
  - scripts
onlyBuiltDependencies:
  - esbuild
