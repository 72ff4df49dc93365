<?php return $i % 7;
