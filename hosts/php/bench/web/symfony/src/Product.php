<?php
namespace Shop;

class Product
{
    private const KINDS = ['lamp', 'chair', 'kettle', 'rug', 'clock', 'shelf', 'mirror'];

    /** @return Product[] */
    public static function range(int $first, int $count): array
    {
        return array_map(fn(int $id) => new self($id), range($first, $first + $count - 1));
    }

    public function __construct(private int $id)
    {
    }

    public function getId(): int
    {
        return $this->id;
    }

    public function getName(): string
    {
        return sprintf('%s & co. no. %d', self::KINDS[$this->id % count(self::KINDS)], $this->id);
    }

    public function getPrice(): float
    {
        return $this->id * 7919 % 100000 / 100;
    }

    public function isInStock(): bool
    {
        return $this->id % 5 > 0;
    }

    /** @return Review[] */
    public function getReviews(): array
    {
        return array_map(fn(int $stars) => new Review($stars, "A fine <{$this->getName()}>."), range(1 + $this->id % 4, 4));
    }
}
