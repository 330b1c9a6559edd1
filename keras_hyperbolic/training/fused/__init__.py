"""Steps in Numba, which take the place of the Keras layers where a model trains on a CPU."""
