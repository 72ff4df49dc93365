<?php
// Each request runs the same compiled code among other classes, functions, constants and settings.
namespace App;

require __DIR__ . '/../request_number.php';

class User {}

function privileged(array $users): int
{
    $count = 0;
    foreach ($users as $user) $count += $user instanceof \Privileged;
    return $count;
}

function admitted(array $users): int
{
    $admit = fn(\Privileged $user) => 1;
    $count = 0;
    foreach ($users as $user) {
        try {
            $count += $admit($user);
        } catch (\TypeError) {
        }
    }
    return $count;
}

// An unqualified name keeps the meaning that it first had in the request, also after compiled code has exited.
function measure(array $values): float
{
    $sum = 0;
    foreach ($values as $value) $sum += $value + ord("$value") + M_PI;
    return $sum;
}

if (REQUEST % 3 === 0) require __DIR__ . '/admin.php';
if (REQUEST % 3 === 1) class_alias(User::class, 'Privileged');
ini_set('precision', 5 + REQUEST);

$users = array_fill(0, 100, REQUEST % 3 === 0 ? new \Admin() : (REQUEST === 2 ? null : new User()));
for ($count = $sum = $i = 0; $i < 3000; $i++) {
    $count += privileged($users) + ($i < 30 ? admitted($users) : 0);
    $sum += measure([1, 2, 3]);
}
if (REQUEST === 7) {
    function ord($text) { return 0; }
    define('App\M_PI', 3);
    $sum = measure([1.5, '2', true]);
}
echo 'request ', REQUEST, ": $count $sum\n";
