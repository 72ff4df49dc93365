<?php
// A static method that is called with -> gets the object's class, and the object is let go before it runs.
class Shape {
    public static $alive = 0;
    function __construct() { self::$alive++; }
    function __destruct() { self::$alive--; }
    static function tag(int $n) { return strlen(static::class) + $n + 100 * self::$alive; }
    private static function secret() { return 1; }
    function total(int $n) { return $this->tag($n) + $this->secret(); }
}
class Triangle extends Shape { function secret() { return 1000; } }
class Dot extends Shape { static function tag(int $n) { return -$n; } }
class Label { function tag(int $n) { return isset($this) ? 7 : 0; } }
function same($shape) { return $shape; }

$shapes = [new Shape, new Triangle, new Dot];
for ($i = $one = $many = $kept = $fresh = $mixed = 0; $i < 6000; $i++) {
    $first = $shapes[0];
    $one += $first->tag($i);
    $many += $shapes[$i % 3]->total($i);
    $kept += same($shapes[$i % 3])->tag($i);
    $fresh += ($i < 5000 ? same($first) : new Triangle)->tag($i);
    $mixed += ($i < 5500 ? $first : new Label)->tag($i);
}
echo "$one $many $kept $fresh $mixed ", Shape::$alive, "\n";
