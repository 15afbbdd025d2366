"""Neighbour search: the only place that finds neighbours."""
