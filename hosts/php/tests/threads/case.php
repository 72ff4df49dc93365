<?php
// Runs the program that the setting `case` names, and prints a digest of its output.
ob_start(fn($output) => md5($output) . "\n");
require get_cfg_var('case');
