import os

# Tests run side by side and start processes of their own.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
