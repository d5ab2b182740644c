"""What a reader should be told about a discovery."""

from collections.abc import Iterator

import pandas as pd

from prognet.discovery.module_index import FEWEST_MEASURED
from prognet.discovery.search import Discovery
from prognet.discovery.space import SearchSpace


def discovery_notes(space: SearchSpace, discovery: Discovery, features: pd.DataFrame) -> Iterator[str]:
    for layer, flags in features[features["flag"] != ""].groupby("layer", sort=False)["flag"]:
        counts = ", ".join(f"{count:,} {flag}" for flag, count in flags.value_counts().items())
        yield f"Features of {layer} that could not be tested, and give no heat: {counts}."
    if discovery.candidates:
        yield from _empty_stages(space, discovery)
    if space.settings.published and space.networks:
        yield (
            "The subnetworks shown use HotNet2's threshold from rewired networks. Inside folds and "
            "permutations the standard protocol's quick threshold takes its place."
        )


def empty_reason(space: SearchSpace, discovery: Discovery, features: pd.DataFrame) -> str | None:
    """The stage that left no subnetwork; None if there is one."""
    if discovery.candidates:
        return None
    if (features["flag"] != "").all():
        return "The screen left nothing: no feature varies enough among these patients to be tested."
    if not discovery.weighing.genes.heat.any():
        return "The screen left nothing: no gene is related to the outcome at P < 0.05, so none has heat."
    return " ".join(_empty_stages(space, discovery))


def _empty_stages(space: SearchSpace, discovery: Discovery) -> Iterator[str]:
    heat, size = discovery.weighing.genes.heat, space.settings.min_genes
    for mapped, components in zip(space.networks, discovery.components, strict=True):
        if not components:
            hot = int((mapped.heat_on_network(heat) > 0).sum())
            yield (
                f"Diffusion on {mapped.network.name} left nothing: no {size} genes exchange enough heat to "
                f"form a subnetwork. Genes with heat: {int((heat > 0).sum()):,}; in this network: {hot:,}."
            )
    if space.settings.modules and not space.modules.modules:
        yield "The pathways left nothing: no gene set has a connected part with at least 3 interactions."
    elif space.settings.modules and not discovery.dysregulation[space.modules.well_measured].any():
        yield (
            f"The pathway ranking left nothing: no module with {FEWEST_MEASURED} measured genes has a gene "
            "or interaction at P < 0.05."
        )
