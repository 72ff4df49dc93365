<?php
$x = "Fourth replaced " . strlen($x);
class Fourth { const NAME = "fourth"; }
