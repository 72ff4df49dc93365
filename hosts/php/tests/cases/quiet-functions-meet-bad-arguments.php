<?php
// Functions that are called without real frames must still throw and warn from the right line.
set_error_handler(function ($level, $text, $file, $line) { echo "$text on line $line\n"; });
function probe(int $i, string $piece): string
{
    return str_repeat($piece, $i === 60 ? -1 : 2)
        . strpos("abc$piece", 'c', $i === 70 ? 9 : 1)
        . count(explode($i === 80 ? '' : 'b', "abc"))
        . mt_rand(5, $i === 90 ? 4 : 5)
        . trim($piece, $i === 95 ? 'z..a' : ' ');
}
for ($i = 0, $last = ''; $i < 100; $i++) {
    try {
        $text = probe($i, 'x' . ($i >> 7));
    } catch (ValueError $e) {
        $text = $e->getTrace()[0]['function'] . ' from line ' . $e->getLine();
    }
    if ($text !== $last) echo $last = $text, "\n";
}
