"""Pictures of vectors, as matplotlib figures. They are defined in `keras_hyperbolic.plots`."""

from keras_hyperbolic.plots.figures import curves, disk, document_map, radius, save

__all__ = ["curves", "disk", "document_map", "radius", "save"]
