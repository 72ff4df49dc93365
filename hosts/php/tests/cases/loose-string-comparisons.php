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
