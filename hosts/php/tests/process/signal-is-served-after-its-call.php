<?php
// With pcntl_async_signals(), the handler runs as the call that raised the signal ends, and may throw.
pcntl_async_signals(true);
pcntl_signal(SIGUSR1, function () {
    static $count = 0;
    echo 'handler from line ', debug_backtrace()[0]['line'] ?? 'none', "\n";
    if (++$count % 2) throw new Exception('thrown');
});

function raise(int $pid, int $i): void
{
    posix_kill($pid, $i % 10000 === 9999 ? SIGUSR1 : 0);
    if ($i % 10000 === 9999) echo "after $i\n";
}

for ($pid = getmypid(), $i = 0; $i < 60000; $i++) {
    try {
        raise($pid, $i);
    } catch (Exception $e) {
        echo "caught at $i, ", count($e->getTrace()), " frames\n";
    }
}
