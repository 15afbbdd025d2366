"""The recommended model, which is in neither paper, and the plain baselines that it is held against."""
