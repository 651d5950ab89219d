source "$(dirname "$0")/common.sh"
install_and_move
clang=$(source "$source_directory/scripts/setup.sh" && clang_command)

# Every installed header must need only other installed ones.
(cd "$prefix/include" && find collsim -name '*.hpp' -printf '#include <%p>\n') |
  $clang -std=c++23 -fsyntax-only -I "$prefix/include" -x c++ -

for plugin in first_try mended; do
  $clang -std=c++23 -O2 -shared -fPIC -I "$prefix/include" \
    "$source_directory/docs/tutorial/$plugin.cpp" -o $plugin.so
done
collsim verify --plugin mended.so
collsim verify --plugin first_try.so >findings || [[ $? == 1 ]]
grep 'source .*first_try.cpp:13' findings
