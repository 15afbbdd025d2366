"""The papers' equations, written plainly and slowly. Nothing here imports labelmetric."""

from itertools import product

import numpy as np


def nearest(train, query, k):
    rows = []
    for i, point in enumerate(train if query is None else query):
        distances = np.cumsum((train - point) ** 2, axis=1)[:, -1]
        rows.append([j for j in np.argsort(distances, kind="stable") if query is not None or j != i][:k])
    return np.array(rows)


def accelerated_descent(loss, gradient, penalty, proximal, start, L, should_stop, max_iter):
    w = ahead = start
    t, values = 1.0, [loss(start) + penalty(start)]
    for _ in range(max_iter):
        L *= 0.4
        f, g = loss(ahead), gradient(ahead)
        while True:
            new = proximal(ahead - g / L, L)
            if loss(new) <= f + np.sum(g * (new - ahead)) + L / 2 * np.sum((new - ahead) ** 2):
                break
            L /= 0.4
        t_new = (1 + np.sqrt(1 + 4 * t * t)) / 2
        ahead, w, t = new + (t - 1) / t_new * (new - w), new, t_new
        values.append(loss(w) + penalty(w))
        if should_stop(*values[-2:]):
            break
    return w, values


def commu(X, Y, alpha, C, theta, k, max_iter):
    m, q = Y.shape
    B = np.array([X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0) for y in Y.T])
    A = np.array([[Y[:, a] @ Y[:, b] / Y[:, a].sum() for b in range(q)] for a in range(q)])
    cosines = np.array([[a @ b / np.linalg.norm(a) / np.linalg.norm(b) for b in B] for a in B])
    G = alpha * A + (1 - alpha) * cosines
    S = (Y @ G @ Y.T).round(10)
    triplets = []
    for i in range(m):
        order = [j for j in np.argsort(-S[i], kind="stable") if j != i]
        similar, dissimilar = [j for j in order if S[i, j] >= theta], [j for j in order if S[i, j] < theta]
        pairs = product(similar[:k], dissimilar[:k])
        triplets.append(
            [(Y[j] @ (1 - G) @ Y[n], (B @ (X[i] - X[j])) ** 2 - (B @ (X[i] - X[n])) ** 2) for j, n in pairs]
        )

    def worst(w):
        return [
            max([(0, 0 * w)] + [(margin + w @ u, u) for margin, u in own], key=lambda t: t[0])
            for own in triplets
        ]

    w, values = accelerated_descent(
        lambda w: C / m * sum(slack**2 for slack, _ in worst(w)),
        lambda w: 2 * C / m * sum(slack * u for slack, u in worst(w)),
        lambda w: np.abs(w).sum(),
        lambda a, L: np.maximum(a - 1 / L, 0),
        np.full(q, 1 / q),
        0.01 * m * C,
        lambda old, new: old - new <= 1e-3 * old,
        max_iter,
    )
    return sum(weight * np.outer(b, b) for weight, b in zip(w, B, strict=True)), values


def lm(X, Y, C, k, max_iter):
    n, q = Y.shape
    P = np.linalg.inv(X.T @ X + np.eye(X.shape[1])) @ X.T @ Y
    neighbors = nearest(X, None, k)

    def worst(Q):
        for guess, y, rows in zip(X @ P, Y, neighbors, strict=True):
            a = guess - y
            options = [
                (np.abs(y - Y[j]).sum() + a @ Q @ a - (guess - Y[j]) @ Q @ (guess - Y[j]), guess - Y[j])
                for j in rows
            ]
            slack, b = max(options, key=lambda option: option[0])
            yield max(slack, 0), np.outer(a, a) - np.outer(b, b)

    def proximal(Z, L):
        values, vectors = np.linalg.eigh(Z - np.eye(q) / 2 / L)
        return vectors @ np.diag(np.maximum(values, 0)) @ vectors.T

    Q, values = accelerated_descent(
        lambda Q: C / n * sum(slack**2 for slack, _ in worst(Q)),
        lambda Q: 2 * C / n * sum(slack * outer for slack, outer in worst(Q)),
        lambda Q: np.trace(Q) / 2,
        proximal,
        np.eye(q),
        0.01 * n * C,
        lambda old, new: abs(old - new) <= 1e-3 * old,
        max_iter,
    )
    return P @ Q @ P.T, values


def nje_epoch(targets, Y, partners):
    """The first epoch of Adam, with moments and step counts per point."""
    t, mean, square, steps = targets.copy(), 0 * targets, 0 * targets, np.zeros(len(Y))
    for i, j in enumerate(partners):
        union = (Y[i] | Y[j]).sum()
        J, D = 1 - (Y[i] & Y[j]).sum() / union if union else 0, np.sum((t[i] - t[j]) ** 2)
        gradient = (2 * (D - J) if J < 1 else -1 if D < 1 else 0) * (t[i] - t[j])
        for point, g in ((i, gradient), (j, -gradient)):
            steps[point] += 1
            mean[point], square[point] = 0.9 * mean[point] + 0.1 * g, 0.999 * square[point] + 0.001 * g**2
            rate = 0.01 * np.sqrt(1 - 0.999 ** steps[point]) / (1 - 0.9 ** steps[point])
            t[point] -= rate * mean[point] / np.sqrt(square[point] + 1e-8)
    return t - t.mean(axis=0)


def bir_loss(F, G, Y, k, weight, power):
    pairs = [(i, j) for i, rows in enumerate(nearest(F, None, k)) for j in rows]
    hinges = [max(0, np.linalg.norm(Y[i] - Y[j]) ** power - np.sum((F[i] - F[j]) ** 2)) for i, j in pairs]
    return np.mean([np.sum((f - g) ** 2) for f, g in zip(F, G, strict=True)]) + weight * np.mean(hinges)


def mlknn(X, Y, T, k):
    among_train, found = Y[nearest(X, None, k)].sum(axis=1), Y[nearest(X, T, k)].sum(axis=1)
    scores = np.empty(found.shape)
    for row, label in np.ndindex(found.shape):
        prior, same = (1 + Y[:, label].sum()) / (2 + len(Y)), among_train[:, label] == found[row, label]
        no, yes = (
            (1 + (same & (Y[:, label] == b)).sum()) / (k + 1 + (Y[:, label] == b).sum()) for b in (0, 1)
        )
        scores[row, label] = prior * yes / (prior * yes + (1 - prior) * no)
    return scores
