<?php
// A literal key is looked for where it has been before, and is still found or missed once it is elsewhere.
function describe(array $record): string
{
    $record['seen'] = true;
    return ($record['name'] ?? 'nobody') . (isset($record['age']) ? $record['age'] : '?') . count($record);
}

function record(int $n): array
{
    $record = ['id' => $n, 'name' => "n$n", 'age' => $n % 90];
    switch ($n < 3000 ? 0 : $n % 9) {
    case 1: return array_reverse($record);
    case 2: unset($record['name']); return $record;
    case 3: unset($record['name']); $record['name'] = 'again'; return $record;
    case 4: return [1, 2, 3, 4, 5, 6, 7, 8];
    case 5: return [];
    case 6: return json_decode(json_encode($record), true);
    case 7: return $record + array_fill_keys(range('a', 'e'), 0);
    case 8: ksort($record); return $record;
    }
    return $record;
}

for ($n = 0, $digest = ''; $n < 6000; $n++) {
    $digest = md5($digest . $line = describe(record($n)));
    if ($n > 5990) echo $line, "\n";
}
echo $digest, "\n";
