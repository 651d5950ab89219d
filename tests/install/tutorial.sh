# Runs each "$ " line of the tutorial. The lines under it must be in its output, where "..." stands
# for any text. It must succeed, unless "echo $?" follows. Each listing must be part of a file.
source "$(dirname "$0")/common.sh"
install_and_move

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

page="$prefix/share/doc/collsim/tutorial.md"
sources=$(cat "$prefix"/share/doc/collsim/tutorial/*)
block='' listing='' status=0 commands=0
while IFS= read -r line <&3; do
  if [[ $line == '```'* ]]; then
    ((status == 0)) || fail "a command ended with status $status:" "$(<"$work/output")"
    [[ $sources == *"${listing%$'\n'}"* ]] || fail "this listing is in no file:" "$listing"
    block=${line#'```'} listing=''
  elif [[ $block == c || $block == cpp || $block == json ]]; then
    listing+=$line$'\n'
  elif [[ $block != console || -z $line ]]; then
    continue
  elif [[ $line == '$ echo $?' ]]; then
    echo $status >"$work/output"
    status=0
  elif [[ $line == '$ '* ]]; then
    ((status == 0)) || fail "a command ended with status $status:" "$(<"$work/output")"
    echo "$line"
    eval "${line#'$ '}" >"$work/output" 2>&1 || status=$?
    ((++commands))
  else
    pattern=$(sed 's/[][\.*^$]/\\&/g; s/\\\.\\\.\\\./.*/g' <<<"$line")
    grep -qx -- "$pattern" "$work/output" || fail "missing: $line" "$(<"$work/output")"
  fi
done 3<"$page"
((commands > 0))
