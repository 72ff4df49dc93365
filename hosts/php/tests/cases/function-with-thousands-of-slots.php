<?php
// 300 variables, of changing types, and some 1,500 temporaries: paths part and meet with changes far apart.
$body = '';
for ($i = 0; $i < 300; $i++) {
    [$own, $far] = ["\$v$i", '$v' . ($i * 131 + 7) % 300];
    $body .= match ($i % 10) {
        0 => "for (\$k = 0; \$k < 2; \$k++) { $own = $far + \$k; }",
        1 => "if (\$round % 5 == $i % 4) { $own = \$round > 700 ? $far / 4 : $far + 1; } else { $far = $i; }",
        default => "if (\$round % 7 == $i % 3) { $own = ((int)$far + \$round) % 1000; }",
    } . "\n";
}
$names = array_map(fn($i) => "\$v$i", range(0, 299));
$run = eval('return function () { ' . implode(' = ', $names) . " = 1;
    for (\$round = 0; \$round < 1000; \$round++) { $body }
    return [" . implode(', ', $names) . ']; };');
echo md5(json_encode($run())), "\n";
