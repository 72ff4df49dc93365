<?php
// A name that stood for nothing may come to stand for a class whose objects exist.
class Real {}
class Other {}

function count_aliased(array $objects): int
{
    $count = 0;
    foreach ($objects as $object) $count += $object instanceof Alias;
    return $count;
}

$same = array_fill(0, 200, new Real());
echo count_aliased($same), ' ', count_aliased([...$same, new Other(), new stdClass(), new ArrayObject(), ...$same]), "\n";
class_alias('Real', 'Alias');
echo count_aliased($same), "\n";
