<?php
// Several sites, an inlined call, recursion, and types that change once the code is hot.
function fibonacci($n) {
    return $n < 2 ? $n : fibonacci($n - 1) + fibonacci($n - 2);
}

function scale($point, $factor) {
    return ['x' => $point['x'] * $factor];
}

$total = 0;
for ($i = 1; $i <= 300; $i++) {
    $total += scale(['x' => $i], $i < 200 ? 2 : 0.5)['x'];
}
echo $total, ' ', fibonacci(12), "\n";
