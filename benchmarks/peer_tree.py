"""`python peer_tree.py FOLDER QUERIES`: print the cost of napkinXC's label tree, with its default settings.

This runs in the peers' environment.
"""

import resource
import sys
import time
from pathlib import Path

import numpy as np
from napkinxc.models import PLT
from scipy import sparse

folder = Path(sys.argv[1])
X = sparse.csr_matrix(sparse.load_npz(folder / "features.npz"), dtype=np.float32)
labels = sparse.load_npz(folder / "labels.npz").tolil().rows.tolist()
started = time.process_time()
model = PLT(str(folder / "tree"), seed=1, threads=1)
model.fit(X, labels)
fitted = time.process_time()
model.predict(X[: int(sys.argv[2])], top_k=5)
print(
    fitted - started, time.process_time() - fitted, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
)
