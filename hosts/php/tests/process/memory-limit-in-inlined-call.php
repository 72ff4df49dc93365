<?php
// The error names the file and line that allocated.
require __DIR__ . '/parts/memory_limit.php';

for ($pairs = [], $i = 0;; $i++) {
    add_pair($pairs, $i);
}
