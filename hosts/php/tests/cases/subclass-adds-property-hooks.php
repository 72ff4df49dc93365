<?php
// From PHP 8.4 on, a subclass may put hooks on a property that its parent's methods use. Older versions use __get here.
class Meter
{
    protected int $level = 0;
    public function raise(int $by): int { $this->level = $this->level + $by; return $this->level; }
}
class PlainMeter extends Meter {}

function run(Meter $meter): int
{
    for ($i = $sum = 0; $i < 5000; $i++) $sum += $meter->raise($i % 3);
    return $sum;
}

echo run(new Meter), ' ', run(new PlainMeter), "\n";
eval(PHP_VERSION_ID >= 80400
    ? 'class Capped extends Meter { protected int $level = 0 { get => $this->level % 7; set => min($value, 5); } }'
    : 'class Capped extends Meter { private $held = 0; function __construct() { unset($this->level); }
           function __get($name) { return $this->held % 7; } function __set($name, $value) { $this->held = min($value, 5); } }');
class_exists('Capped') && eval('class Heir extends Capped {}');
echo run(new Capped), ' ', run(new Heir), ' ', run(new PlainMeter), "\n";
