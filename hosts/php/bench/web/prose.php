<?php
// Seeded text for pages.

function words(int $count): string
{
    $syllables = ['ka', 'lo', 'mi', 'ren', 'tu', 'sha', 'vor', 'e', 'di', 'nal', 'po', 'que', 'ar', 'ün'];
    $word = fn() => implode(array_map(fn() => $syllables[array_rand($syllables)], range(1, mt_rand(1, 3))));
    return implode(' ', array_map($word, range(1, $count)));
}

function title(): string
{
    return ucfirst(words(2));
}
