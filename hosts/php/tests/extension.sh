#!/usr/bin/env bash
# The extension as users meet it: its functions, standing down, and the limits that end a request.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

# prints NAME PATTERN COMMAND...: the whole of stdout and stderr matches the extended regular expression.
prints() {
    local output
    output=$(run_target "${@:3}" 2>&1)
    if [[ $output =~ ^$2$ ]]; then pass "$1"; else fail "$1: $output"; fi
}

# Each program ends by saying whether compiled code ran.
program() {
    cat >"$work/$1.php" <<PHP
<?php register_shutdown_function(fn() => print(graft_stats()['entries'] ? '+' : '-'));
$(cat)
PHP
}

program sum <<'PHP'
for ($i = $sum = 0; $i < 1000; $i++) $sum += $i;
echo $sum, graft_status()['reason'];
PHP
program switch <<'PHP'
function entries_made() { $before = graft_stats()['entries']; for ($i = 0; $i < 999; $i++); return graft_stats()['entries'] - $before; }
echo (int) graft_disable(), (int) graft_status()['enabled'], entries_made(), (int) graft_enable(), min(entries_made(), 1);
PHP
program accessors <<'PHP'
for ($i = 0, $methods = $calls = ''; $i < 200; $i++) {
    $methods .= "function get$i() { return \$this->value; }";
    $calls .= "\$this->get$i();";
}
$object = eval("return new class { public \$value; $methods function all() { $calls } };");
for ($i = 0; $i < 100000; $i++) $object->all();
echo graft_stats()['ir_instructions'] > 200 ? 'found' : 'missed';
PHP
program endless <<'PHP'
set_time_limit(1);
function spin() { for ($i = 0;; $i ^= 1); }
spin();
PHP
program greedy <<'PHP'
register_shutdown_function(function () { global $list, $i; echo count($list) === $i ? 'consistent' : 'stale'; });
for ($list = [], $i = 0;; $i++) $list[] = $i;
PHP
program bottomless <<'PHP'
function down($n) { return down($n + 1) + 1; }
down(0);
PHP
program fork <<'PHP'
function work() { for ($i = $x = 0; $i < 30000000; $i++) $x ^= $i; return $x; }
if (pcntl_fork()) { pcntl_wait($status); exit; }
echo work(), graft_stats()['entries'] ? 'child' : '';
PHP
program signal <<'PHP'
pcntl_async_signals(true);
pcntl_signal(SIGALRM, function () { $GLOBALS['stop'] = true; });
pcntl_alarm(1);
for ($stop = false; !$stop;);
echo 'stopped';
PHP
program dropped <<'PHP'
function resident() { preg_match('/RssAnon:\s*(\d+)/', file_get_contents('/proc/self/status'), $m); return $m[1]; }
for ($round = $sum = 0; $round < 2000; $round++) {
    $made = eval("return function (\$n) { for (\$i = \$x = 0; \$i < \$n; \$i++) \$x += $round; return \$x; };");
    $sum += $made(40) + $made(40);
    if ($round === 500) $before = resident();
}
echo $sum, resident() - $before < 2048 ? 'level' : 'grows';
PHP

program late-jit <<'PHP'
for ($i = 0; $i < 1000; $i++);
ini_set('opcache.jit', $argv[1]);
require __DIR__ . '/sum.php';
PHP
program changing <<'PHP'
function total($x) { for ($i = $sum = 0; $i < 99; $i++)
    $sum += $x * $i; return $sum; }
echo total(1), total(1), total(0.5);
PHP
program copying <<'PHP'
$text = str_repeat('x', 500000);
do { for ($i = 0; $i < 5000; $i++) {
    $copy = $text . $i;
    error_get_last();
} } while (getrusage()['ru_utime.tv_usec'] < 400000 && !getrusage()['ru_utime.tv_sec']);
PHP
program cold-callees <<'PHP'
$text = str_repeat('x', 500);
function call_each($callees) { foreach ($callees as $callee) $callee(); }
function fresh($count, $body) { for ($all = []; $count--;) $all[] = eval("return function () { $body };"); return $all; }
$idle = fresh(20, '');
for ($i = 0; $i < 50000 || !graft_stats()['entries']; $i++) call_each($idle);
call_each([...$idle, ...fresh(500, 'for ($j = 0; $j < 1500; $j++) md5($GLOBALS["text"]);')]);
PHP
program busy-callee <<'PHP'
function mix($x) { for ($i = 0; $i < 3; $i++) $x = ($x * 31 + $i ^ $x >> 3) & 0xffff; return $x; }
for ($round = $x = 0; $round < 100000; $round++) $x = mix(mix(mix(mix(mix(mix(mix(mix(mix(mix($x))))))))));
echo graft_stats()['entries'] < 2 * $round ? 'few' : 'many';
PHP
program short-callbacks <<'PHP'
function naturals() { for ($i = 0; $i < 80; $i++) yield $i; }
$keyed = array_flip(array_map('md5', range(1, 80)));
for ($round = 0; $round < 2000 || !graft_stats()['entries']; $round++) {
    $copy = $keyed;
    uksort($copy, fn($left, $right) => strcasecmp($left, $right));
    iterator_to_array(naturals());
}
echo graft_stats()['entries'] < 5 * $round ? 'few' : 'many';
PHP

prints "php -m" '.*graft.*' "${graft[@]}" -m
prints "phpinfo" '.*Graft JIT => on.*graft.enable => On => On.*' "${graft[@]}" --ri graft
prints "sampling after fork" '0child\+-' "${graft[@]}" "$work/fork.php"
prints "signals" 'stopped\+' "${graft[@]}" "$work/signal.php"
GRAFT_REPORT=1 prints "a tick in a helper is not the interpreter's" '\+.* ([5-9][0-9]|100)\.[0-9]% called from it.*' \
    "${graft[@]}" "$work/copying.php"
GRAFT_REPORT=1 prints "a tick in a cold callee is the interpreter's" '\+.* ([7-9][0-9]|100)\.[0-9]% interpreted.*' \
    "${graft[@]}" "$work/cold-callees.php"
prints "short callbacks and generators are not entered from C" 'few\+' "${graft[@]}" "$work/short-callbacks.php"
prints "entries of a callee do not hide the loop that calls it" 'few\+' "${graft[@]}" "$work/busy-callee.php"
prints "a function that calls many tiny ones" 'found\+' "${graft[@]}" "$work/accessors.php"
prints "a setting in php.ini" '499500\+' "${graft[@]}" -d graft.hot=1 "$work/sum.php"
prints "settings stay out of the environment" 'unset' "${graft[@]}" -d graft.hot=1 -r 'echo getenv("GRAFT_HOT") ?: "unset";'
GRAFT_HOT=0 prints "a variable overrides its setting" '499500-' "${graft[@]}" -d graft.hot=1 "$work/sum.php"

export GRAFT_HOT=1
prints "on" '499500\+' "${graft[@]}" "$work/sum.php"
GRAFT_REPORT=1 prints "the report" '485148512425.5\+.*/changing.php:[23]: [$]x was an int, now a float.*' "${graft[@]}" "$work/changing.php"
prints "switching" '10001\+' "${graft[@]}" "$work/switch.php"
GRAFT=off prints "GRAFT=off" '499500GRAFT is off-' "${graft[@]}" "$work/sum.php"
GRAFT_PLUGIN=$work/absent prints "no plugin" $'graft: cannot load[^\n]*\n499500the plugin[^\n]*-' "${graft[@]}" "$work/sum.php"
prints "PHP's JIT" $'graft: PHP\'s own JIT is on[^\n]*\n499500[^\n]*-' "${graft[@]}" "${opcache[@]}" \
    -d opcache.jit=tracing -d opcache.jit_buffer_size=8M "$work/sum.php"
for mode in tracing function; do
    prints "PHP's $mode JIT, turned on later" $'graft: PHP\'s own JIT is on[^\n]*\n499500PHP\'s own JIT[^\n]*\\+\\+' \
        "${graft[@]}" "${opcache[@]}" -d opcache.jit=off -d opcache.jit_buffer_size=8M "$work/late-jit.php" "$mode"
done
prints "protected memory" '499500\+' "${graft[@]}" "${opcache[@]}" -d opcache.protect_memory=1 "$work/sum.php"
for run in "writing" "reading"; do
    prints "$run the file cache" '499500\+' "${graft[@]}" "${opcache[@]}" -d "opcache.file_cache=$work" "$work/sum.php"
done
cat >"$work/preload.php" <<'PHP'
<?php function preloaded() { for ($i = 0; $i < 99; $i++); } preloaded();
PHP
prints "preloading" '499500\+' "${graft[@]}" "${opcache[@]}" -d "opcache.preload=$work/preload.php" \
    -d "opcache.preload_user=$(id -un)" "$work/sum.php"
prints "time limit" '.*Maximum execution time of 1 second exceeded in .* on line 3.*\+' "${graft[@]}" "$work/endless.php"
prints "memory limit" '.*Allowed memory size .* on line 3.*\+consistent' "${graft[@]}" -d memory_limit=8M "$work/greedy.php"
prints "endless recursion" '.*Allowed memory size .* on line 2.*' "${graft[@]}" -d memory_limit=32M "$work/bottomless.php"
prints "dropping code" '159920000level\+' "${graft[@]}" "$work/dropped.php"

# Xdebug is only unpacked: installing it would turn it on, and so Graft off, for every use of PHP.
# shellcheck disable=SC2317 # called through fill_once
unpack_xdebug() {
    (cd "$work" && quietly apt-get download "php$version-xdebug") && mkdir -p "$1" && dpkg -x "$work"/*.deb "$1"
}
version=$("${php[@]}" -r 'echo PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;')
folder=$root/.deps-cache/php$version-xdebug
require_command apt-get dpkg
fill_once "$folder" unpack_xdebug "$folder" || skip "Debian's Xdebug cannot be fetched"
xdebug=("$folder"/usr/lib/php/*/xdebug.so)
prints "Xdebug" $'graft: Xdebug is on[^\n]*\n499500[^\n]*-' "${graft[@]}" -d "zend_extension=${xdebug[0]}" "$work/sum.php"
finish
