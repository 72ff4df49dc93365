<?php
// A loop of twelve branches that each go either way at random.

function main(int $rounds): void
{
    $state = 12345;
    $a = $b = $c = 0;
    for ($i = 0; $i < $rounds; $i++) {
        $state = ($state * 75 + 74) % 65537;
        if ($state & 1) { $a += 1; } else { $b += 2; }
        if ($state & 2) { $b += 3; } else { $c += 1; }
        if ($state & 4) { $c += 5; } else { $a -= 1; }
        if ($state & 8) { $a ^= 7; } else { $b -= 1; }
        if ($state & 16) { $b ^= 9; } else { $c -= 2; }
        if ($state & 32) { $c ^= 3; } else { $a += 4; }
        if ($state & 64) { $a += 2; } else { $b += 1; }
        if ($state & 128) { $b -= 3; } else { $c += 2; }
        if ($state & 256) { $c -= 1; } else { $a -= 2; }
        if ($state & 512) { $a ^= 1; } else { $b ^= 2; }
        if ($state & 1024) { $b += 4; } else { $c ^= 4; }
        if ($state & 2048) { $c += 3; } else { $a += 3; }
    }
    echo "$a $b $c\n";
}

main(4000000);
