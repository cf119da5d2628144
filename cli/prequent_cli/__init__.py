"""The `prequent` command."""

import gc
import os

# A run keeps every core busy with fits of its own, so BLAS must not start a thread a core in each.
# It reads these when NumPy is first imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("VECLIB_MAXIMUM_THREADS", "1")
# Searching all objects for garbage, again and again as libraries load, slows a short command.
gc.set_threshold(*gc.get_threshold()[:2], 100)
