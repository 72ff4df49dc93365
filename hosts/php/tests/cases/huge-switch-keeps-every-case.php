<?php
// Only some cases of a very large switch are compiled, and a function with too many temporaries is not at all.
function switch_of(int $count): Closure
{
    $cases = implode(array_map(fn($i) => "case 'k$i': \$sum += $i; break;", range(1, $count)));
    return eval("return function (\$key, \$sum) { switch (\$key) { $cases default: \$sum--; } return \$sum; };");
}

foreach ([700, 9000] as $count) {
    $step = switch_of($count);
    for ($n = $sum = 0; $n < 20000; $n++) $sum = $step('k' . $n % ($n < 10000 ? 20 : 800), $sum);
    echo $sum, "\n";
}
