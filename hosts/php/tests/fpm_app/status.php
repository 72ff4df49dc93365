<?php
// Tells whether compiled code ran in this request, whether there was any to compile, and why Graft is off.
$before = graft_stats();
for ($i = $sum = 0; $i < 1000; $i++) $sum += $i;
$after = graft_stats();
echo $after['entries'] > $before['entries'] ? 'ran' : 'interpreted', ' ', $after['regions'] > $before['regions'] ? 'compiled' : 'nothing',
    ' ', graft_status()['reason'] ?? 'on', ' ', @opcache_get_status() ? 'open' : 'restricted';
