<?php
$x = "First replaced " . strlen($x);
class First { const NAME = "first"; }
