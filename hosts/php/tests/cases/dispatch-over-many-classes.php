<?php
// Classes that put each other out of a lookup table each keep their own method and property. Past a few hundred
// the dispatcher is put to rest, as is code that only throws, and the interpreter carries on where they were.
function visit(array $nodes, int $rounds): int
{
    for ($round = $sum = 0; $round < $rounds; $round++) {
        foreach ($nodes as $node) $sum = ($sum * 3 + $node->weigh($round, 'ab') + $node->size) % 1000003;
    }
    return $sum;
}

$nodes = [];
foreach ([5 => 900, 40 => 100, 1200 => 70] as $count => $rounds) {
    while (($index = count($nodes)) < $count) {
        $padding = $index % 3 ? 'public $first;' : '';
        $nodes[] = eval("return new class { $padding public \$size = $index;
            function weigh(\$round, \$text) { return \$round * $index + strlen(\$text); } };");
    }
    echo visit($nodes, $rounds), "\n";
}

function fail(int $depth, Exception $thrown): int
{
    return $depth ? 1 + fail($depth - 1, $thrown) : throw $thrown;
}

for ($turn = $caught = 0, $thrown = new Exception; $turn < 30000; $turn++) {
    try {
        fail(8, $thrown);
    } catch (Exception $met) {
        $caught += $met === $thrown;
    }
}
echo $caught, "\n";
