<?php
// A small shop on Symfony in production mode: routing, Twig, translation, forms, validation and serialising.

require 'Symfony/Bundle/FrameworkBundle/autoload.php';
require 'Symfony/Bundle/TwigBundle/autoload.php';
foreach (['Form', 'Serializer', 'Translation', 'Validator', 'Yaml'] as $component) {
    require "Symfony/Component/$component/autoload.php";
}
spl_autoload_register(function (string $class) {
    if (str_starts_with($class, 'Shop\\')) require __DIR__ . '/src/' . substr($class, strlen('Shop\\')) . '.php';
});

$kernel = new Shop\Kernel('prod', false);
$request = Symfony\Component\HttpFoundation\Request::createFromGlobals();
$response = $kernel->handle($request);
$response->send();
$kernel->terminate($request, $response);
