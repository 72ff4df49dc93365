<?php // Whatever byte a string begins with, it is compared as a number only if both are numeric, and is a key as it is.
function outcomes(array $strings, array $keyed): string {
    $all = '';
    foreach ($strings as $left) {
        foreach (['', "\0", '0', '1', '01', '1.0', '.1', '-1', ' 1', '1 ', '10', '9', '-', ' ', 'a', "\xff1"] as $right)
            $all .= ($left == $right ? '=' : '!') . ($left < $right ? '<' : '>') . ($right <=> $left);
        $all .= $keyed[$left] ?? 'none';
    }
    return $all;
}

$strings = [''];
for ($byte = 0; $byte < 256; $byte++) array_push($strings, chr($byte), chr($byte) . '1', chr($byte) . '0.5');
$keyed = array_flip($strings);
for ($round = 0; $round < 20; $round++) $digests[md5(outcomes($strings, $keyed))] = true;
echo implode("\n", array_keys($digests)), "\n";

// What follows the first digits decides, however many those are.
$numerals = [];
foreach (['7', '07', '8', '2147483647', '2147483648', '999999999999999999', '0999999999999999999', '9223372036854775807',
    '9223372036854775808', '9223372036854775809'] as $digits) {
    foreach (['', '.', '.0', 'e0', 'E0', 'e', ' ', "\n", "\v", ' x', "\0", '-01', ':5', 'f', "\x05", "\xc5"] as $rest)
        $numerals[] = $digits . $rest;
}
$all = '';
foreach ($numerals as $left) {
    foreach ($numerals as $right) $all .= ($left == $right ? '=' : '!') . ($left <=> $right);
}
echo md5($all), "\n";
