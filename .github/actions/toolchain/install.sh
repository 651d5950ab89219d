#!/usr/bin/env bash
# Changes the whole system, so it is only for a container. It needs micromamba.
set -euo pipefail

# Apart, or CMake's libraries would come before Debian's in what GCC links.
gcc=/usr/local/gcc cmake=/usr/local/cmake
micromamba create -q -y -p $gcc -c conda-forge gxx=16
micromamba create -q -y -p $cmake -c conda-forge cmake=4.4
ln -s $cmake/bin/{cmake,cpack,ctest} /usr/local/bin

# Debian's headers and libraries, in place of those that come with the compiler.
for name in cc c++ gcc g++; do
  printf '#!/bin/sh\nexec %s --sysroot=/ "$@"\n' $gcc/bin/$name >/usr/local/bin/$name
  chmod +x /usr/local/bin/$name
done

# smpirun loads our libraries, and searches this directory first. ldconfig picks the newer C++ library.
cp $gcc/lib/libstdc++.so.6.0.* /usr/lib/x86_64-linux-gnu
ldconfig
