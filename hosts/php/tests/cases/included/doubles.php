<?php
$made = "m$n";
if ($n % 77 === 0) throw new LogicException('in the script');
return $n *= 2;
