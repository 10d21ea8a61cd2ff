#!/usr/bin/env bash
# transcript.sh PAGE [FENCES]: runs the commands in a page's ```console blocks, in this folder.
#
# A command follows "$ ". The lines below it are its whole output, in which "..." stands for any
# text. A command may fail only if the next one is `echo $?`. FENCES picks other blocks, as in
# "console|sh"; in an sh block each line is a command, and its output is not checked.
page=$1
fences=${2:-console}
commands=()
outputs=()
fence=
while IFS= read -r line; do
  if [[ $line == '```'* ]]; then
    [[ ${line:3} =~ ^($fences)$ ]] && fence=${line:3} || fence=
  elif [[ $fence == sh ]]; then
    commands+=("$line")
    outputs+=(...)
  elif [[ $fence && $line == '$ '* ]]; then
    commands+=("${line:2}")
    outputs+=("")
  elif [[ $fence ]]; then
    outputs[${#outputs[@]} - 1]+=$line$'\n'
  fi
done <"$page"

fail() {
  echo "$page: $1" >&2
  exit 1
}

# matches TEXT PATTERN
matches() {
  local pattern=$2 glob=
  while [[ $pattern == *...* ]]; do
    glob+=$(printf %q "${pattern%%...*}")*
    pattern=${pattern#*...}
  done
  eval "[[ \$1 == $glob$(printf %q "$pattern") ]]"
}

((${#commands[@]} > 0)) || fail "no commands"
log=$(mktemp)
trap 'rm -f "$log"' EXIT
status=0
for i in "${!commands[@]}"; do
  echo "\$ ${commands[i]}"
  (exit "$status")
  eval "${commands[i]}" >"$log" 2>&1 </dev/null
  status=$?
  cat "$log"
  [[ $status == 0 || ${commands[i + 1]} == 'echo $?' ]] || fail "that command gave $status"
  matches "$(<"$log")" "${outputs[i]%$'\n'}" || fail $'that command should print:\n'"${outputs[i]}"
done
