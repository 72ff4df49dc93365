<?php
// Without pcntl_async_signals(), a handler runs only in pcntl_signal_dispatch().
pcntl_signal(SIGTERM, fn() => print("handler\n"));
posix_kill(getmypid(), SIGTERM);
for ($i = $sum = 0; $i < 10000000; $i++) $sum += $i % 7;
echo "job done\n";
pcntl_signal_dispatch();
