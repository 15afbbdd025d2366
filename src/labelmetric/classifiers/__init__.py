"""Classifiers: neighbour votes, the published baselines and rivals, and the recommended model."""
