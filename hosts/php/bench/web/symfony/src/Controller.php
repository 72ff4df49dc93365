<?php
namespace Shop;

use Symfony\Bundle\FrameworkBundle\Controller\AbstractController;
use Symfony\Component\Form\Extension\Core\Type;
use Symfony\Component\Form\FormFactoryInterface;
use Symfony\Component\HttpFoundation\Request;
use Symfony\Component\HttpFoundation\Response;
use Symfony\Component\Validator\Constraints;

class Controller extends AbstractController
{
    private const PER_PAGE = 50;

    public function catalogue(int $page): Response
    {
        return $this->render('catalogue.html.twig', ['page' => $page, 'products' => Product::range($page * self::PER_PAGE, self::PER_PAGE)]);
    }

    public function order(Request $request, FormFactoryInterface $forms): Response
    {
        $form = $forms->createNamedBuilder('order', options: ['method' => 'GET'])
            ->add('name', Type\TextType::class, ['constraints' => [new Constraints\NotBlank(), new Constraints\Length(min: 2)]])
            ->add('email', Type\EmailType::class, ['constraints' => new Constraints\Email()])
            ->add('product', Type\ChoiceType::class, ['choices' => Product::range(1, 30), 'choice_label' => 'name', 'choice_value' => 'id'])
            ->add('count', Type\IntegerType::class, ['constraints' => new Constraints\Range(min: 1, max: 9)])
            ->add('delivery', Type\ChoiceType::class, ['choices' => ['Post' => 1, 'Courier' => 2, 'Collection' => 3], 'expanded' => true])
            ->add('remarks', Type\TextareaType::class, ['required' => false])
            ->add('terms', Type\CheckboxType::class, ['constraints' => new Constraints\IsTrue()])
            ->add('send', Type\SubmitType::class)
            ->getForm();
        return $this->renderForm('order.html.twig', ['form' => $form->handleRequest($request)]);
    }

    public function products(): Response
    {
        return $this->json(Product::range(1, self::PER_PAGE));
    }
}
