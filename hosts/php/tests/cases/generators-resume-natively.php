<?php
// Keys, sent values, delegation, exceptions and early closing, once a generator and its consumer are hot.
function numbers(int $count, int $round)
{
    try {
        for ($i = 0; $i < $count; $i++) {
            $sent = $i === 2 ? yield 10 => "s$i" : yield [$i];
            if ($sent) yield from [$sent, $sent];
            if ($round === 70 && $i === 3) throw new Exception("at $i");
        }
    } finally {
        $GLOBALS['closed']++;
    }
    return $count;
}
function consume(int $round): string
{
    $text = '';
    foreach (numbers(5, $round) as $key => $value) {
        $text .= "$key=" . json_encode($value) . ' ';
        if ($round % 2) settype($value, 'array');
        if ($round === 80 && $key === 10) break;
    }
    $driven = numbers(3, 0);
    for ($text .= json_encode($driven->send($round > 50 ? 'x' : null)); $driven->valid(); $driven->next()) $text .= $driven->key();
    return $text . '/' . $driven->getReturn();
}
for ($round = $closed = 0, $last = ''; $round < 100; $round++) {
    try {
        $text = consume($round);
    } catch (Exception $e) {
        $text = $e->getMessage() . ' in ' . implode(' ', array_column($e->getTrace(), 'function'));
    }
    if ($text !== $last) echo "$round: ", $last = $text, "\n";
}
echo $closed, "\n";
