"""From bytes to text to rows. Nothing here needs TensorFlow."""
