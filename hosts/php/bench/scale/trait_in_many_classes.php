<?php
// The same oplines run in 1,500 class scopes.
trait Summing
{
    public function step() { return $this->step; }

    public function sum()
    {
        $sum = 0;
        foreach ($this->terms as $term) $sum += $term + $this->step();
        return $sum;
    }
}

$objects = array_map(fn() => eval('return new class { use Summing; public $step = 1, $terms = [1, 2, 3]; };'), range(1, 1500));
for ($round = $total = 0; $round < 1700; $round++) {
    foreach ($objects as $object) $total += $object->sum();
}
echo "$total\n";
