"""The text of simulated queries, for a shop with four departments.

Queries from different departments are never similar, so a change of topic cannot pass for a reformulation.
"""

from functools import cache
from itertools import chain, islice, product

import pyarrow as pa

# The consonants of a department's made-up brands, its adjectives and its nouns.
_DEPARTMENTS = (
    (
        "bdlm",
        "oak velvet round folding walnut rustic corner marble antique modular",
        "sofa table lamp mattress wardrobe bookcase mirror curtains armchair desk cushion stool dresser duvet",
    ),
    (
        "fgnr",
        "black wool leather waterproof kids denim striped linen running vintage",
        "shoes jacket jeans scarf boots hoodie gloves backpack socks cardigan raincoat pyjamas skirt trousers",
    ),
    (
        "kpsv",
        "wireless usb gaming portable smart bluetooth refurbished compact digital ergonomic",
        "headphones laptop monitor keyboard camera charger speaker printer router webcam projector phone drone tripod",
    ),
    (
        "htwz",
        "steel ceramic nonstick copper glass electric bamboo enamel insulated large",
        "kettle toaster blender saucepan knife whisk teapot colander grill mugs skillet spatula juicer funnel",
    ),
)
DEPARTMENTS = len(_DEPARTMENTS)
# What a retry adds to the query. The first wording adds nothing.
# With two words, a retry could differ too much to count.
REFINEMENTS = (
    *("", "", " sale", " cheap", " best", " reviews", " deals", " new"),
    *(" available", " offers", " premium", " outlet", " budget", " popular", " clearance", " delivery"),
)


@cache
def topics(count: int) -> pa.Array:
    """Distinct queries, short and popular first. Number n is in department n % DEPARTMENTS."""
    departments = zip(*(_queries(*department) for department in _DEPARTMENTS), strict=True)
    return pa.array(islice(chain.from_iterable(departments), count), pa.string())


@cache
def triggered_queries(count: int) -> dict[str, int]:
    """Those of the first `count` topics whose results the arms change, popular first, with their numbers."""
    return {text: number for number, text in enumerate(topics(count).to_pylist()) if number // DEPARTMENTS % 2}


def _queries(consonants: str, adjectives: str, nouns: str) -> chain[str]:
    described = [f"{adjective} {noun}" for adjective, noun in product(adjectives.split(), nouns.split())]
    syllables = [consonant + vowel for vowel, consonant in product("aoieu", consonants)]
    brands = ("".join(reversed(parts)) for parts in product(syllables[::-1], syllables[1:], syllables))
    return chain(nouns.split(), described, (f"{brand} {query}" for brand in brands for query in described))
