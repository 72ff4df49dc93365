<?php // A pattern that is put together for each call keeps its own hash, wherever it differs from the last.
function pattern(int $length, int $odd): string {
    return '/^' . str_repeat('a', $odd) . 'b' . str_repeat('a', $length - $odd - 1) . '$/';
}

$keyed = [];
foreach ([90, 92, 200, 3000] as $length) {
    foreach ([0, 9, $length >> 1, $length - 9, $length - 1] as $odd) $keyed[pattern($length, $odd)] = [$length, $odd];
}
$subjects = array_map(fn($pattern) => substr($pattern, 2, -2), array_keys($keyed));
$places = array_values($keyed);
for ($i = $matches = $found = 0; $i < 60000; $i++) {
    $which = intdiv($i, 3) % count($places);
    $pattern = pattern(...$places[$which]);
    $matches += preg_match($pattern, $subjects[$which]);
    $found += ($keyed[$pattern] ?? null) === $places[$which];
}
echo "$matches $found\n";
