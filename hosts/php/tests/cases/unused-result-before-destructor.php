<?php // A return that has released its own operand and then meets a destructor must not warn of that variable.
class Quiet {}
class Loud { function __destruct() { echo "gone\n"; } }
function pass($i) { $list = [$i]; $guard = $i % 30 == 29 ? new Loud : new Quiet; return $list; }
function main() { for ($i = 0; $i < 450; $i++) pass($i); }
main();
