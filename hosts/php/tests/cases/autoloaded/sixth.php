<?php
echo "the file sees $x\n";
class Sixth { const NAME = "sixth"; }
