"""Learners: scikit-learn transformers whose output is compared by Euclidean distance."""
