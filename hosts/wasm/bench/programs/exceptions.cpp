// Evaluates random expressions, of which some throw through several frames with destructors.
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

unsigned state = 1, unwound;

unsigned below(unsigned limit)
{
    state = state * 1664525 + 1013904223;
    return (state >> 16) % limit;
}

struct node {
    char operation;
    int value;
    std::unique_ptr<node> left, right;
};

struct scope {
    ~scope()
    {
        unwound++;
    }
};

std::unique_ptr<node> make(int depth)
{
    if (!depth)
        return std::make_unique<node>(node{'n', static_cast<int>(below(9)), nullptr, nullptr});
    return std::make_unique<node>(node{"+++**/?"[below(7)], 0, make(depth - 1), make(depth - 1)});
}

int evaluate(const node &tree)
{
    scope guard;
    if (tree.operation == 'n')
        return tree.value;
    if (tree.operation == '?') {
        try {
            return evaluate(*tree.left);
        } catch (const std::domain_error &) {
            return evaluate(*tree.right);
        }
    }
    int left = evaluate(*tree.left), right = evaluate(*tree.right);
    if (tree.operation == '/' && !right)
        throw std::domain_error("division by zero");
    int result = tree.operation == '+' ? left + right : tree.operation == '*' ? left * right : left / right;
    if (result > 30000)
        throw std::overflow_error("too large: " + std::to_string(result));
    return result;
}

} // namespace

int main()
{
    unsigned long sum = 0, failures = 0;
    for (int round = 0; round < 100000; round++) {
        try {
            sum += static_cast<unsigned>(evaluate(*make(5)));
        } catch (const std::exception &error) {
            failures += std::string(error.what()).size();
        }
    }
    std::printf("%lu %lu %u\n", sum, failures, unwound);
}
