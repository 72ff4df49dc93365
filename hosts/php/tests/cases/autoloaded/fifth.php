<?php
$x = "Fifth replaced " . strlen($x);
class Fifth { const NAME = "fifth"; }
