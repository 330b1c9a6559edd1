"""Maps: a tree, a graph, a matrix of distances or vectors, in few dimensions."""
