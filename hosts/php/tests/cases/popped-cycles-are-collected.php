<?php // A cycle whose last outside reference array_pop() turns into a temporary is still garbage.
class Knot { public $self; public $size = 1; }
function knots($count) {
    $stack = [];
    for ($i = 0; $i < $count; $i++) { $knot = new Knot; $knot->self = $knot; $stack[] = $knot; }
    return $stack;
}
function tested(&$stack) { $n = 0; while ($stack) if (array_pop($stack)) $n++; return $n; }
function read(&$stack) { $n = 0; while ($stack) $n += array_pop($stack)->size; return $n; }
function classed(&$stack) { $n = 0; while ($stack) $n += (int)(array_pop($stack) instanceof Knot); return $n; }
function top(&$stack) { return array_pop($stack); }
function returned(&$stack) { $n = 0; while ($stack) { top($stack); $n++; } return $n; }
foreach (["tested", "read", "classed", "returned"] as $drain) {
    $stack = knots(5000);
    gc_collect_cycles();
    echo $drain, " ", $drain($stack), " ", gc_collect_cycles(), "\n";
}
