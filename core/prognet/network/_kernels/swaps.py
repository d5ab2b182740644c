"""The kernel that swaps edges.

Each edge is two half-edges. Half-edge h stays with its gene, in that gene's stretch of `neighbours`;
`partners[h]` is the edge's other half, and `neighbours[h]` is the gene that owns it.
"""

import numpy as np

from prognet.arrays import IntArray
from prognet.runtime.compiled import kernel

Gene = int | np.int64


@kernel
def tally_slot(a: Gene, b: Gene, mask: int) -> int | np.int64:
    """Where an edge is counted. A count of 0 there proves at one look that the edge is absent."""
    return ((2 * a + 40503) * (2 * b + 40503) * 2654435761 >> 24) & mask


@kernel
def tally_edges(indptr: IntArray, neighbours: IntArray, tally: IntArray) -> None:
    for gene in range(len(indptr) - 1):
        for half in range(indptr[gene], indptr[gene + 1]):
            if gene < neighbours[half]:
                tally[tally_slot(gene, np.int64(neighbours[half]), len(tally) - 1)] += 1


@kernel
def _adjacent(indptr: IntArray, neighbours: IntArray, a: Gene, b: Gene) -> bool:
    if indptr[a + 1] - indptr[a] > indptr[b + 1] - indptr[b]:
        a, b = b, a
    matches, sought = False, np.uint32(b)
    for half in range(np.uint64(indptr[a]), np.uint64(indptr[a + 1])):
        matches |= neighbours[half] == sought
    return matches


@kernel
def _is_cut_off(
    indptr: IntArray, neighbours: IntArray, gene: Gene, reach: int, queue: IntArray, queued: IntArray
) -> bool:
    """Whether the gene is in a piece of at most `reach` genes. `queued` is all zeros before and after."""
    queue[0], queued[gene] = gene, 1
    done, found = 0, 1
    while done < found <= reach:
        gene = queue[done]
        if indptr[gene + 1] - indptr[gene] >= reach:
            break
        for half in range(indptr[gene], indptr[gene + 1]):
            if not queued[neighbours[half]]:
                queue[found], queued[neighbours[half]] = neighbours[half], 1
                found += 1
        done += 1
    for place in range(found):
        queued[queue[place]] = 0
    return done == found


@kernel
def swap_edges(
    indptr: IntArray,
    state: tuple[IntArray, ...],
    draws: IntArray,
    reach: int,
    queue: IntArray,
    queued: IntArray,
) -> int:
    """Try to turn u-v and x-y into u-x and v-y for each pair of 32-bit `draws`; returns the attempts made.

    A swap is not kept if it would repeat an edge or cut off a piece of up to `reach` genes.
    """
    neighbours, partners, tally = state
    attempts, mask, halves = 0, len(tally) - 1, len(neighbours)
    for draw in range(len(draws) // 2):
        at_u, at_x = np.uint32(draws[2 * draw] * halves >> 32), np.uint32(draws[2 * draw + 1] * halves >> 32)
        at_v, at_y = partners[at_u], partners[at_x]
        u, v = np.int64(neighbours[at_v]), np.int64(neighbours[at_u])
        x, y = np.int64(neighbours[at_y]), np.int64(neighbours[at_x])
        if u == x or v == y:
            continue
        attempts += 1
        first, second = tally_slot(u, x, mask), tally_slot(v, y, mask)
        if tally[first] and _adjacent(indptr, neighbours, u, x):
            continue
        if tally[second] and _adjacent(indptr, neighbours, v, y):
            continue
        neighbours[at_u], neighbours[at_x], neighbours[at_v], neighbours[at_y] = x, u, y, v
        small_u = (indptr[u + 1] - indptr[u] < reach) & (indptr[x + 1] - indptr[x] < reach)
        small_v = (indptr[v + 1] - indptr[v] < reach) & (indptr[y + 1] - indptr[y] < reach)
        if (small_u and _is_cut_off(indptr, neighbours, u, reach, queue, queued)) or (
            small_v and _is_cut_off(indptr, neighbours, v, reach, queue, queued)
        ):
            neighbours[at_u], neighbours[at_x], neighbours[at_v], neighbours[at_y] = v, y, u, x
            continue
        partners[at_u], partners[at_x], partners[at_v], partners[at_y] = at_x, at_u, at_y, at_v
        tally[first] += 1
        tally[second] += 1
        tally[tally_slot(u, v, mask)] -= 1
        tally[tally_slot(x, y, mask)] -= 1
    return attempts
