<?php
// Most traces of this function begin as it unwinds, and see nothing but its first line and its end.
function ackermann($m, $n)
{
    if ($m == 0) return $n + 1;
    if ($n == 0) return ackermann($m - 1, 1);
    return ackermann($m - 1, ackermann($m, $n - 1));
}

echo ackermann(3, 7), "\n";
echo !extension_loaded('graft') || graft_stats()['regions'] > 0 ? "compiled\n" : "interpreted\n";
