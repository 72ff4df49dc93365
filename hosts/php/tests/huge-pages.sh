#!/usr/bin/env bash
# Only a heap that is being filled asks for huge pages, and its blocks behave as PHP's own.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

require_huge_pages
cat >"$work/grow.php" <<'PHP'
<?php
$kept = [];
foreach (array_chunk(array_slice($argv, 1), 2) as [$count, $value])
    eval("for (\$i = 0; \$i < $count; \$i++) \$kept[\$i >> 8][] = $value;");
preg_match_all('/^Size: +(\d+)(?:.*\n(?!VmFlags))*.*\nVmFlags:.* hg/m', file_get_contents('/proc/self/smaps'), $marked);
echo array_sum($marked[1]) >> 10, "\n";
PHP

# marks NAME LEAST MOST [COUNT VALUE]...: so many MB are marked once the program keeps so many of each.
marks() {
    local marked
    marked=$("${graft[@]}" -d memory_limit=-1 "$work/grow.php" "${@:4}")
    check "$1: $marked MB" [ $((${marked:--1} >= $2 && marked <= $3)) = 1 ]
}

# shellcheck disable=SC2016 # these are PHP's variables
record='[$i, $i]' half_empty='range(0, 16400)'
marks "a small heap has none" 0 0 1000 "$record"
marks "most of 50 MB of small arrays is marked" 36 50 200000 "$record"
marks "100 MB of half-empty lists is not" 0 0 150 "$half_empty"
marks "nor much of it after small arrays" 4 26 50000 "$record" 150 "$half_empty"
marks "a string of 10 MB is, but for its start" 8 8 1 'str_repeat("x", 10 << 20)'
GRAFT=off marks "nothing is while Graft is off" 0 0 200000 "$record"

cat >"$work/resize.php" <<'PHP'
<?php
$file = tmpfile();
for ($text = '', $i = 0; $i < 300000; $i++) $text .= str_pad("$i", 64);
fwrite($file, $text);
echo md5($text), "\n";
foreach ([19200000 - 5000000, 19200000 - 100] as $offset) {
    fseek($file, $offset);
    $piece = fread($file, 30 << 20);
    echo md5($piece .= $piece), ' ', md5($text = substr($text, 0, -1) . $piece), "\n";
}
register_shutdown_function(function () { global $text; $text = md5($text); echo $text, "\n"; });
PHP
matches_stock -- -d memory_limit=-1 "$work/resize.php"
finish
