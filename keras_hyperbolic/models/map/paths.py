"""The nearest items of every item in a graph, in one search."""

import heapq

import numpy as np

from keras_hyperbolic._utils.numba import compiled


@compiled
def nearest_items(
    lengths: np.ndarray, ends: np.ndarray, offsets: np.ndarray, items: int, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Dijkstra's search from the first `items` nodes at once.

    A node passes on only `k + 1` of them, so the work is linear in the edges, even around a hub.
    """
    nodes = len(offsets) - 1
    found, distances = np.full((nodes, k + 1), -1), np.zeros((nodes, k + 1))
    counts = np.zeros(nodes, np.int64)
    # Among equal distances the fewest edges come first, so an item is the first to reach itself.
    heap = [(0.0, 0, item, item) for item in range(items)]
    while heap:
        distance, hops, item, node = heapq.heappop(heap)
        if counts[node] > k or item in found[node]:
            continue
        found[node, counts[node]], distances[node, counts[node]] = item, distance
        counts[node] += 1
        for link in range(offsets[node], offsets[node + 1]):
            if counts[ends[link]] <= k and item not in found[ends[link]]:
                heapq.heappush(heap, (distance + lengths[link], hops + 1, item, ends[link]))
    return found[:items, 1:], distances[:items, 1:]
