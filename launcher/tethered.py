"""The `plantsim` command as a job of a batch, which ends when its input closes.

If a worker is killed, Dask gives its job to another. The first attempt must then stop, or both
would write the same files. Its input is a pipe from the worker, which the system closes.
"""

import os
import signal
import sys
import threading

from .main import main


def _end_with_worker(pipe: int) -> None:
    os.read(pipe, 1)
    signal.raise_signal(signal.SIGTERM)


if __name__ == "__main__":
    threading.Thread(target=_end_with_worker, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)  # A script that reads its input must not wait.
    sys.exit(main())
