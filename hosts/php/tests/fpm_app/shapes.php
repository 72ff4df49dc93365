<?php
define('MARGIN', 2);

enum Kind: int
{
    case Flat = 1;
    case Tall = 2;
}

abstract class Shape
{
    const SIDES = MARGIN + 2;
    public static int $made = 0;

    public function __construct(protected int $size, public Kind $kind = Kind::Flat)
    {
        self::$made++;
    }

    abstract public function area(): int;
}

final class Square extends Shape
{
    public function area(): int { return $this->size * $this->size + self::SIDES; }
}

final class Strip extends Shape
{
    public function area(): int { return $this->size * MARGIN * $this->kind->value; }
}
