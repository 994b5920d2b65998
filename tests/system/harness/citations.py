"""The public citation graphs."""

import gzip
import random


def read_citations(path):
    """What each paper cites, with the papers in a random order that is the same every time."""
    cited = {}
    with gzip.open(path, "rt") as lines:
        for citing, paper in map(str.split, lines):
            cited.setdefault(citing, []).append(paper)
            cited.setdefault(paper, [])
    return dict(random.Random(1).sample(list(cited.items()), len(cited)))
