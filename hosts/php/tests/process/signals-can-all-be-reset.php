<?php
// A daemon's child puts every signal back to its default.
foreach ([...range(1, 31), ...range(SIGRTMIN, SIGRTMAX)] as $signal) {
    if ($signal !== SIGKILL && $signal !== SIGSTOP) pcntl_signal($signal, SIG_DFL);
}
for ($i = $sum = 0; $i < 10000000; $i++) $sum += $i % 7;
echo "$sum\n";
