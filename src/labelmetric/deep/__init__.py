"""Models on raw images. They need the `deep` extra (PyTorch)."""
