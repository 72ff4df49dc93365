<?php
// From PHP 8.4 on, the handler of a property read enters the hook itself. Older versions use __get here.
eval(PHP_VERSION_ID >= 80400
    ? 'class Counter { public $reads = 0; public $next { get { return ++$this->reads; } } }'
    : 'class Counter { public $reads = 0; function __get($name) { return ++$this->reads; } }');

function overwrite_stack($a, $b) { return $a + $b; }

function read(Counter $counter, $callee) {
    $sum = 0;
    for ($i = 0; $i < 300; $i++) {
        $sum += $counter->next;
        $sum += $callee(...[$i], b: $counter->next);
        $sum += $callee($counter->next, 1);
    }
    return $sum;
}

$counter = new Counter;
echo read($counter, 'overwrite_stack'), ' ', read($counter, 'overwrite_stack'), ' ', $counter->reads, "\n";
