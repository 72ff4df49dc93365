<?php
namespace Shop;

class Review
{
    public function __construct(public readonly int $stars, public readonly string $text)
    {
    }
}
