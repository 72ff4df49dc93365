// Tokenises documents into search trees of words and ranks them with interchangeable scorers.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint32_t seed = 1949;

static uint32_t below(uint32_t n)
{
    seed = (uint32_t)((uint64_t)seed * 48271 % 2147483647);
    return seed % n;
}

enum { DOCUMENTS = 280, WORDS = 4000 };

typedef struct Node {
    struct Node *left, *right;
    int count, score;
    char word[];
} Node;

typedef struct Scorer {
    int (*score)(const struct Scorer *self, const Node *node);
    int weight;
} Scorer;

static int by_count(const Scorer *self, const Node *node)
{
    return node->count * self->weight;
}
static int by_length(const Scorer *self, const Node *node)
{
    return (int)strlen(node->word) * self->weight + node->count;
}
static int by_rarity(const Scorer *self, const Node *node)
{
    return self->weight / node->count;
}
static const Scorer SCORERS[] = {{by_count, 3}, {by_length, 5}, {by_rarity, 100}};

static Node *insert(Node *node, const char *word, size_t length)
{
    if (!node) {
        node = calloc(1, sizeof *node + length + 1);
        if (!node)
            abort();
        memcpy(node->word, word, length);
    }
    int order = strcmp(word, node->word);
    if (order < 0)
        node->left = insert(node->left, word, length);
    else if (order > 0)
        node->right = insert(node->right, word, length);
    else
        node->count++;
    return node;
}

static Node **collect(Node *node, const Scorer *scorer, Node **out)
{
    if (!node)
        return out;
    node->score = scorer->score(scorer, node);
    out = collect(node->left, scorer, out);
    *out++ = node;
    return collect(node->right, scorer, out);
}

static int compare(const void *pa, const void *pb)
{
    const Node *a = *(Node *const *)pa, *b = *(Node *const *)pb;
    return a->score != b->score ? b->score - a->score : strcmp(a->word, b->word);
}

static void compose(char *text)
{
    static const char *const syllables[] = {"ka",  "lo", "Mi", "ne",  "sur", "ta",
                                            "Ven", "o",  "ri", "dal", "pe",  "us"};
    for (int i = 0; i < WORDS; i++) {
        for (int n = 1 + below(4); n > 0; n--)
            for (const char *s = syllables[below(12)]; *s; s++)
                *text++ = *s;
        *text++ = "    ,.\n"[below(7)];
    }
    *text = 0;
}

static Node *index_text(const char *text)
{
    Node *root = NULL;
    char word[32];
    size_t length = 0;
    for (; *text; text++) {
        char c = *text >= 'A' && *text <= 'Z' ? *text + 32 : *text;
        if (c >= 'a' && c <= 'z') {
            word[length++] = c;
        } else if (length) {
            word[length] = 0;
            root = insert(root, word, length);
            length = 0;
        }
    }
    return root;
}

int main(void)
{
    static char text[WORDS * 13 + 1];
    static Node *ranking[WORDS];
    uint32_t digest = 0, distinct = 0;
    for (int document = 0; document < DOCUMENTS; document++) {
        compose(text);
        int count = (int)(collect(index_text(text), &SCORERS[document % 3], ranking) - ranking);
        qsort(ranking, count, sizeof *ranking, compare);
        for (int i = 0; i < count; i++) {
            digest = digest * 31 + ranking[i]->word[0] + ranking[i]->count;
            free(ranking[i]);
        }
        distinct += count;
    }
    printf("distinct %u digest %08x\n", distinct, digest);
    return 0;
}
