#!/usr/bin/env bash
# Signals, the memory limit and the C stack are as in the interpreter alone, for each program in process/.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

mapfile -t options < <(with_extensions posix)
ulimit -s 1024
cd "$tests/process" || exit
for program in *.php; do
    run_target "${php[@]}" "${options[@]}" "$program" >"$work/expected"
    status=$?
    case $program in
    memory-*) check "the interpreter stops $program" grep -q 'Allowed memory size' "$work/expected" ;;
    *) check "the interpreter finishes $program" [ "$status" -eq 0 ] ;;
    esac
    check_modes --status "$status" "$work/expected" "${graft[@]}" "${options[@]}" "$program"
done
finish
