# A toolchain for the host code on x86-64 Linux: see docs/runbook.md.
name: samebits
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx=14.4.0
  - binutils_impl_linux-64=2.46.1
  - sysroot_linux-64=2.28
  - libstdcxx=16.2.0
  - libgcc=16.2.0
  - cmake=3.31.8
  - ninja=1.13.2
  - doctest=2.5.2
