"""LIMIC and LSMM as their equations read, with no thought for speed."""

import numpy as np


def pairs(X, relevant, k):
    """(anchor, partner, sign) for one label."""
    distances, found = ((X[:, None] - X) ** 2).sum(axis=2), []
    for i in range(len(X)):
        order = [j for j in np.argsort(distances[i], kind="stable") if j != i]
        for sign, agrees in ((1, True), (-1, False)):
            found += [(i, j, sign) for j in [j for j in order if (relevant[j] == relevant[i]) == agrees][:k]]
    return np.array(found)


def loss_and_gradient(X, A, listed, scale=1.0):
    gaps, signs = X[listed[:, 0]] - X[listed[:, 1]], listed[:, 2]
    projected = gaps @ A
    z = signs * (2 - scale * (projected**2).sum(axis=1))
    loss = np.where(z > 1, 0, np.where(z >= 0, (1 - z) ** 2 / 2, 0.5 - z))
    weights = np.clip(1 - z, 0, 1) * signs * 2 * scale
    return loss.mean(), (gaps * weights[:, None]).T @ projected / len(z)


def limic(matrices, X, Y, listed, local_penalty, correlation_penalty):
    G, L, gradient, value = matrices[0], matrices[1:], np.zeros_like(matrices), 0.0
    for a in range(Y.shape[1]):
        loss, slope = loss_and_gradient(X, G + L[a], listed[a])
        value += loss + local_penalty * (L[a] ** 2).sum()
        gradient[0] += slope
        gradient[1 + a] += slope + 2 * local_penalty * L[a]
        for b in range(Y.shape[1]):
            weight = (Y[Y[:, a] > 0, b].mean() + Y[Y[:, b] > 0, a].mean()) / 2
            value += correlation_penalty * weight * ((L[a] - L[b]) ** 2).sum()
            gradient[1 + a] += 4 * correlation_penalty * weight * (L[a] - L[b])
    return value, gradient


def lsmm(matrices, X, groups, listed, local_penalty, shared_penalty):
    n_labels, G = groups.shape[1], matrices[0]
    n_groups = (len(matrices) - 1) // n_labels
    value, gradient = shared_penalty * (G**2).sum(), np.zeros_like(matrices)
    gradient[0] = 2 * shared_penalty * G
    for at, (label, group) in enumerate(np.ndindex(n_labels, n_groups), 1):
        own = listed[label][groups[listed[label][:, 0], label] == group]
        loss, slope = loss_and_gradient(X, G + matrices[at], own, 0.4)
        value += (loss + local_penalty / n_groups * (matrices[at] ** 2).sum()) / n_labels
        gradient[0] += slope / n_labels
        gradient[at] = (slope + 2 * local_penalty / n_groups * matrices[at]) / n_labels
    return value, gradient


def scores(model, X, Y, queries, k=10):
    def neighbors(x, label, without=None):
        own = model.shared_ + model.local_[label, model.groups_[:, label]]
        squared = (np.einsum("nd,nde->ne", x - X, own) ** 2).sum(axis=1)
        rows = [row for row in np.argsort(squared, kind="stable") if row != without][:k]
        return Y[rows, label], squared[rows]

    found = np.empty((len(queries), Y.shape[1]))
    for label, truth in enumerate(Y.T):
        counts = np.array([neighbors(x, label, row)[0].sum() for row, x in enumerate(X)])
        prior = (1 + truth.sum()) / (2 + len(Y))
        for at, x in enumerate(queries):
            votes, squared = neighbors(x, label)
            yes, no = (
                (1 + (counts[side] == votes.sum()).sum()) / (k + 1 + side.sum())
                for side in (truth == 1, truth == 0)
            )
            weighted = np.average(votes, weights=1 - squared / squared.sum())
            found[at, label] = (
                weighted if model.vote == "brknn" else prior * yes / (prior * yes + (1 - prior) * no)
            )
    return found
