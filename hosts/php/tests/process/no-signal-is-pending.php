<?php
$all = [...range(1, 31), ...range(SIGRTMIN, SIGRTMAX)];
pcntl_sigprocmask(SIG_BLOCK, $all);
for ($i = $sum = 0; $i < 10000000; $i++) $sum += $i % 7;
var_dump(pcntl_sigtimedwait($all, $info, 0, 1000000));
