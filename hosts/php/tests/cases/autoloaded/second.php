<?php
$x = "Second replaced " . strlen($x);
class Second { const NAME = "second"; }
