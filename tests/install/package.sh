source "$(dirname "$0")/common.sh"

cpack --config "$build_directory/CPackConfig.cmake" -B "$work/package"
dpkg-deb --field package/*.deb Depends | grep 'libfmt'
dpkg-deb --extract package/*.deb root
if ldd root/usr/bin/collsim | grep -F "$build_directory/"; then exit 1; fi

# Debian's own C++ library comes first, as on a machine without GCC 16.
mkdir system
ln -s "$(dpkg --listfiles libstdc++6 | grep '/libstdc++\.so\.6\.[0-9.]*$')" system/libstdc++.so.6
export LD_LIBRARY_PATH=$work/system
for backend in sim smpi mpi; do
  root/usr/bin/collsim verify allreduce/ring --ranks 2 --backend $backend
done

cp "$source_directory/tests/mpi/programs/cluster.xml" .
echo '{"platform": "cluster.xml", "ranks": 2, "collective": "bcast", "size": 8}' >study.json
root/usr/bin/collsim run study.json
smpirun -wrapper "env LD_LIBRARY_PATH=$work/system" -np 2 -platform cluster.xml \
  root/usr/lib/collsim-smpi study.json --json results.json
grep '"verdict": *"passed"' results.json
