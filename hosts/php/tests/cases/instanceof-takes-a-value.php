<?php
// The class after instanceof may be `static`, an object's, or a name that is not loaded.
interface Marked {}
class Base
{
    public function admits($value): bool { return $value instanceof static; }
    public static function counts($value): int { return $value instanceof static ? 1 : 0; }
}
class Derived extends Base implements Marked {}
final class Last extends Derived {}

function is($value, $class): bool { return $value instanceof $class; }

$objects = [new Base, new Derived, new Last];
$values = [...$objects, new stdClass, 7, null];
$classes = [...$objects, 'Marked', 'base', 'Missing'];
$counts = [0, 0, 0];
for ($i = 0; $i < 60000; $i++) {
    $value = $values[$i % 6];
    $object = $objects[intdiv($i, 6) % 3];
    $counts[0] += $object->admits($value);
    $counts[1] += $object::counts($value);
    $counts[2] += is($value, $classes[intdiv($i, 6) % ($i < 50000 ? 5 : 6)]);
}
echo implode(' ', $counts), "\n";
