<?php
// Where the limit is delivered as an interrupt, a program goes on up to its next jump and no further.
require __DIR__ . '/parts/memory_limit.php';

function work(string $text, string $early, string $late): int
{
    echo $early; $twice = $text . $text; // PHP names the last line that it noted, which echo does.
    echo $early;
    if ($twice === '') return 0;
    echo $late;
    return strlen($twice);
}

$large = str_repeat('x', 7 << 20);
for ($i = 0; $i <= 1000000; $i++) work($i < 1000000 ? 'ab' : $large, $i < 1000000 ? '' : 'early ', $i < 1000000 ? '' : 'late ');
