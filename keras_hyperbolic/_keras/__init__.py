"""All that makes up for Keras: private names, shared objects, checks under XLA, registration."""
