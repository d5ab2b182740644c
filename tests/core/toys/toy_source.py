"""A source of subnetworks in one module: the five hottest genes."""

import numpy as np

from prognet.discovery.search import Found, Source
from prognet.discovery.subnetwork import Candidate, subnetwork_of

SOURCE = Source(
    "hottest",
    "Hottest genes",
    "taken from",
    find=lambda search: Found((Candidate("hottest", np.sort(np.argsort(search.weighing.genes.heat)[-5:])),)),
    describe=lambda space, weighing, found: [
        subnetwork_of(space.pool, weighing.genes, one, "The five hottest", "the screen")
        for one in found.candidates
    ],
    why_empty=lambda *_: (),
    methods=lambda *_: ["The five hottest genes formed a subnetwork."],
    only_hot=True,
)
