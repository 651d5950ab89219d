source "$(dirname "$0")/common.sh"
install_and_move

# A repository of the sources as they are now, committed or not.
mkdir origin project
for entry in "$source_directory"/*; do
  [[ $build_directory/ == "$entry"/* || $entry == */build ]] || cp -r "$entry" origin
done
git -C origin init -q -b main
git -C origin add .
git -C origin -c user.name=test -c user.email=test@example.org commit -q -m Snapshot

cp origin/docs/tutorial/mended.cpp project
cat >project/CMakeLists.txt <<END
cmake_minimum_required(VERSION 4.4)
project(my_collectives LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(collsim GIT_REPOSITORY "file://$work/origin" GIT_TAG main)
FetchContent_MakeAvailable(collsim)
add_library(mended MODULE mended.cpp)
target_link_libraries(mended PRIVATE collsim::core)
# Only configured: the catalogue would take a minute to compile.
add_library(with_catalogue MODULE mended.cpp)
target_link_libraries(with_catalogue PRIVATE collsim::algorithms)
END
cmake -S project -B build --log-level=WARNING -G Ninja
cmake --build build --target mended --parallel "$(nproc)" >/dev/null
collsim verify --plugin build/libmended.so
