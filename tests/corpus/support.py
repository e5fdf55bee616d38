from tests import reference


def generate_feeds(rng, count):
    """Additions, corrections, returns to an earlier text, and withdrawals, each at a time of its own."""
    texts = reference.generate_corpus(12, seed=1)
    feeds = [[] for _ in range(count)]
    for minute in range(10 * count):
        article_id = rng.randrange(10)
        row = {"id": f"a{article_id}", "updated": f"2024-01-01T{minute // 60:02d}:{minute % 60:02d}:00+09:00"}
        if rng.random() < 0.2:
            row["pubstatus"] = "canceled"
        else:
            text = texts[article_id + rng.randrange(3)]
            row |= {"headline": text["headline"], "body": text["body"], "desk": rng.choice(["社会", "経済"])}
        rng.choice(feeds).append(row)
    return feeds


def get_last_revisions(feeds):
    last = {row["id"]: row for row in sorted((row for feed in feeds for row in feed), key=lambda row: row["updated"])}
    return {article_id: row for article_id, row in last.items() if "body" in row}
