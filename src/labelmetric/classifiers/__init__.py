"""Classifiers: neighbour votes, and the papers' other baselines."""
