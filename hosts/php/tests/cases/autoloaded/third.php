<?php
$x = "Third replaced " . strlen($x);
class Third { const NAME = "third"; }
