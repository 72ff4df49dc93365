#!/usr/bin/env bash
# Signals, the memory limit and the C stack are as in the interpreter alone, for each program in process/.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# From 8.3 on, PHP throws at a limit that may be far above the stack's end. Its own recursion takes no C stack.
cat >"$work/limited.php" <<'PHP'
<?php
function depth(int $n): int { return $n ? 1 + depth($n - 1) : 0; }
for ($i = $sum = 0; $i < 20; $i++) $sum += depth(20000);
$fiber = new Fiber(fn() => depth(20000));
$fiber->start();
echo $sum + $fiber->getReturn(), "\n";
PHP
echo 420000 >"$work/expected"
check_modes "$work/expected" "${graft[@]}" -d zend.max_allowed_stack_size=160K -d fiber.stack_size=96K "$work/limited.php"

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

cat >"$work/greedy.php" <<'PHP'
<?php
function depth(int $n): int { return $n ? 1 + depth($n - 1) : 0; }
for ($i = $sum = 0; $i < 20; $i++) $sum += depth(20000);
echo $sum, ' ', strlen(str_repeat('x', 400 << 20)), "\n";
PHP
echo "400000 419430400" >"$work/expected"
# A sanitizer cannot start under this limit.
if ! emulated && (ulimit -v 1400000 && "${php[@]}" -r ';') 2>/dev/null; then
    # shellcheck disable=SC2016 # the inner shell expands them
    check_modes "$work/expected" sh -c 'ulimit -v 1400000 && exec "$0" "$@"' \
        "${graft[@]}" -d memory_limit=-1 "$work/greedy.php"
else
    echo "skipped: deep recursion under a limit on address space"
fi
finish
