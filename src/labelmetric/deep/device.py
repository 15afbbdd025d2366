"""Where tensors live."""

import torch


def choose_device(name: str = "auto") -> torch.device:
    """For "auto", a GPU if there is one."""
    if name != "auto":
        return torch.device(name)
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")
