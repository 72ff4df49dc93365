<?php
function factor(): int
{
    return 3;
}
