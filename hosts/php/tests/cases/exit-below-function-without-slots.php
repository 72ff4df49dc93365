<?php
// A function with no variables or temporaries inlines a callee, which then takes a new path.
class Counter { public static $n = 0; }
function step() { if (++Counter::$n % 1500 == 0) echo "at ", Counter::$n, "\n"; }
function bare() { step(); }
array_map(bare(...), range(1, 4000));
