<?php
namespace Shop;

use Symfony\Bundle\FrameworkBundle\FrameworkBundle;
use Symfony\Bundle\FrameworkBundle\Kernel\MicroKernelTrait;
use Symfony\Bundle\TwigBundle\TwigBundle;
use Symfony\Component\DependencyInjection\Loader\Configurator\ContainerConfigurator;
use Symfony\Component\Routing\Loader\Configurator\RoutingConfigurator;

class Kernel extends \Symfony\Component\HttpKernel\Kernel
{
    use MicroKernelTrait;

    public function registerBundles(): iterable
    {
        return [new FrameworkBundle(), new TwigBundle()];
    }

    public function getProjectDir(): string
    {
        return dirname(__DIR__);
    }

    protected function configureContainer(ContainerConfigurator $container): void
    {
        $container->extension('framework', ['secret' => 'only-for-this-test', 'form' => ['csrf_protection' => false],
            'validation' => true, 'serializer' => true, 'translator' => true, 'property_access' => true]);
        $container->extension('twig', ['form_themes' => ['bootstrap_5_layout.html.twig']]);
        $container->services()->set(Controller::class)->autowire()->autoconfigure();
    }

    protected function configureRoutes(RoutingConfigurator $routes): void
    {
        $routes->add('catalogue', '/catalogue/{page<\d+>}')->controller([Controller::class, 'catalogue']);
        $routes->add('order', '/order')->controller([Controller::class, 'order']);
        $routes->add('products', '/api/products')->controller([Controller::class, 'products']);
    }
}
