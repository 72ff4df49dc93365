<?php
require __DIR__ . '/shapes.php';
function_exists('total') || require __DIR__ . '/work.php'; // it may be preloaded
require __DIR__ . '/factor.php';

if (isset($_GET['reset'])) {
    opcache_reset();
}
$n = (int) ($_GET['n'] ?? 0);
// The same name stands for different functions in different requests.
if ($n % 2) {
    function parity(): int { return 1; }
} else {
    function parity(): int { return 0; }
}

function answer(int $n): int
{
    for ($i = $sum = 0; $i < 300; $i++) {
        $sum += factor() * 2 + parity();
    }
    return intdiv($sum, 600) * total($n) + intdiv($sum, 300) % 2;
}

preg_match('/RssAnon:\s*(\d+)/', file_get_contents('/proc/self/status'), $resident);
echo json_encode(['total' => answer($n), 'pid' => getmypid(), 'kilobytes' => (int) $resident[1],
    'restarts' => opcache_get_status(false)['opcache_statistics']['manual_restarts']] + graft_stats());
