"""Stories: links between articles, linkage and novelty."""
