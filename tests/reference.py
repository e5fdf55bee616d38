"""The papers' formulas, slow and literal, over made-up corpora whose terms are known without a tokenizer."""

import math
import random
from collections import Counter
from fractions import Fraction
from itertools import product

WORDS = ["q" + "".join(letters) for letters in product("abcdefghij", repeat=3)]


def generate_corpus(size, seed, vocabulary=120):
    """Zipf-like words, in sentences. Some articles are copies, and some have no headline."""
    rng = random.Random(seed)
    weights = [1 / (rank + 1) for rank in range(vocabulary)]

    def generate_words(max_count):
        return " ".join(rng.choices(WORDS[:vocabulary], weights, k=rng.randint(1, max_count)))

    articles = []
    for number in rng.sample(range(10 * size), size):
        body = "".join(generate_words(9) + "。" for _ in range(rng.randint(1, 6)))
        if articles and rng.random() < 0.1:
            body = rng.choice(articles)["body"]
        published = f"2024-01-{rng.randint(1, 20):02}T{rng.randint(0, 23):02}:00:00"
        headline = generate_words(5) if rng.random() < 0.9 else None
        articles.append({"id": f"a{number}", "headline": headline, "body": body, "published": published})
    return articles


def count_terms(text):
    return Counter((text or "").replace("。", " ").split())


def compute_tail_surprisal(k, n, marked, population):
    ways = sum(math.comb(marked, x) * math.comb(population - marked, n - x) for x in range(k, min(n, marked) + 1))
    probability = Fraction(ways, math.comb(population, n))
    if probability > 0.5:
        return -math.log1p(float(probability - 1))
    return math.log(probability.denominator) - math.log(probability.numerator)


def compute_weight(method, word, sample, population):
    """W(w, S, P), where S and P are lists of term counters."""
    idf = math.log(len(population) / sum(word in document for document in population))
    in_sample, in_population = (sum(document[word] for document in part) for part in (sample, population))
    if method == "tfidf":
        return in_sample * idf
    if method == "tf-ratio":
        return in_sample / in_population
    if method == "smart":
        return idf * sum(
            (1 + math.log(document[word])) / (sum(1 + math.log(n) for n in document.values()) / len(document))
            for document in sample
            if word in document
        )
    drawn, total = (sum(document.total() for document in part) for part in (sample, population))
    return compute_tail_surprisal(in_sample, drawn, in_population, total)


def compute_view_weight(method, view, word, article, similar, corpus):
    if view == "mixed":
        return compute_weight(method, word, similar, corpus) + compute_weight(method, word, [article], similar)
    sample, population = {"plain": ([article], corpus), "common": (similar, corpus), "distinct": ([article], similar)}[
        view
    ]
    return compute_weight(method, word, sample, population)


def find_neighbors(articles, size, retrieval="body", candidates=1000, is_allowed=lambda article, other: True):
    """For each id, the (id, cosine) of the other members of Ds."""
    document_frequency = Counter(word for article in articles for word in count_terms(article["body"]))

    def build_vectors(field):
        result = {}
        for article in articles:
            known = ((w, n) for w, n in count_terms(article[field]).items() if w in document_frequency)
            vector = {word: n * math.log(len(articles) / document_frequency[word]) for word, n in known}
            norm = math.hypot(*vector.values()) or 1
            result[article["id"]] = {word: value / norm for word, value in vector.items()}
        return result

    def find_nearest(space, article_id, others, limit):
        scored = [(other, sum(v * space[other].get(w, 0) for w, v in space[article_id].items())) for other in others]
        return sorted((pair for pair in scored if pair[1] > 0), key=lambda pair: (-round(pair[1], 10), pair[0]))[:limit]

    bodies = build_vectors("body")
    headlines = build_vectors("headline")
    result = {}
    for article in articles:
        others = [other["id"] for other in articles if other is not article and is_allowed(article, other)]
        if retrieval == "headline":
            others = [other for other, _ in find_nearest(headlines, article["id"], others, candidates)]
        result[article["id"]] = find_nearest(bodies, article["id"], others, size - 1)
    return result


def compute_theme_weights(articles, method, view, size, retrieval="body"):
    """For each id, the weight of each of its terms."""
    counts = {article["id"]: count_terms(article["body"]) for article in articles}
    result = {}
    for article_id, others in find_neighbors(articles, size, retrieval).items():
        similar = [counts[article_id], *(counts[other] for other, _ in others)]
        result[article_id] = {
            w: compute_view_weight(method, view, w, counts[article_id], similar, list(counts.values()))
            for w in counts[article_id]
        }
    return result
