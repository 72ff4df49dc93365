<?php
function total(int $n): int
{
    Shape::$made = 0;
    $weigh = fn(Shape $shape): int => $shape->area() + $n % 7;
    $byName = [];
    for ($i = 0; $i < 1500; $i++) {
        $shape = ($i + $n) % 3 ? new Square($i % 50) : new Strip($i, Kind::Tall);
        $byName['k' . $i % 9] = ($byName['k' . $i % 9] ?? 0) + $weigh($shape);
    }
    return array_sum($byName) + Shape::$made;
}
