"""Made-up recipes, generated from a seed. They are for searching, not for cooking."""

import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

MAINS = "aubergine,bean,beef,carrot,chicken,chickpea,lentil,mushroom,potato,prawn,pumpkin,salmon,spinach,tofu,tomato"
FLAVOURS = "chilli,coconut,garlic,ginger,lemon,miso,paprika,rosemary"
DISHES = {
    "soup": "Cover with stock, simmer for {minutes} minutes and blend until smooth.",
    "curry": "Stir in the spices and a little water, and let it bubble for {minutes} minutes.",
    "salad": "Leave to cool for {minutes} minutes, then toss with leaves, oil and vinegar.",
    "pie": "Spoon into a dish, cover with pastry and bake for {minutes} minutes.",
    "risotto": "Add rice, then stock a ladle at a time, stirring for {minutes} minutes.",
    "noodles": "Let it rest for {minutes} minutes, then fry over a high heat with the noodles.",
}


class Recipe(NamedTuple):
    id: str
    title: str
    method: str
    stars: float


def recipes() -> Iterator[Recipe]:
    chance, mains = random.Random(1), MAINS.split(",")
    for flavour, main, dish in itertools.product(FLAVOURS.split(","), mains, DISHES):
        other = chance.choice([each for each in mains if each != main])
        side = chance.choice([each for each in DISHES if each != dish])
        # The asides name other foods, which misleads a ranker that weighs all words alike.
        method = (
            f"Soften an onion, then add the rest with the {flavour}. "
            f"{DISHES[dish].format(minutes=chance.randrange(15, 45, 5))} "
            f"Serve before a {other} {side}, or use {other} instead and skip the {side}."
        )
        title = f"{flavour.capitalize()} {main} {dish}"
        yield Recipe(f"{flavour}-{main}-{dish}", title, method, round(chance.uniform(2.5, 5), 1))
