<?php
// Programs in which little code ever repays compiling. Usage: lukewarm.php dropped|loops|leaves

// Each function runs once, for a fraction of a millisecond.
function dropped(): int
{
    for ($made = 1, $sum = 0; $made <= 5000; $made++) {
        $function = eval("return function () { for (\$i = \$sum = 0; \$i < 5000; \$i++) \$sum += \$i % $made; return \$sum; };");
        $sum += $function();
    }
    return $sum;
}

function take_turns(int $count, int $rounds, string $source): int
{
    $functions = array_map(fn($index) => eval(sprintf($source, $index)), range(1, $count));
    for ($round = $sum = 0; $round < $rounds; $round++) {
        foreach ($functions as $function) $sum += $function($round);
    }
    return $sum;
}

function loops(): int
{
    return take_turns(3000, 100, 'return function ($sum) { for ($i = 0; $i < 100; $i++) $sum += $i %% %d; return $sum; };');
}

function leaves(): int
{
    return take_turns(5000, 1000, 'return fn($n) => $n > 500 ? $n - %d : $n;');
}

echo $argv[1](), "\n";
