"""The lock to hold while a function imports a slow library.

lifelines and scikit-survival share dependencies, and Python fails if two threads enter those at once.
"""

import threading

LATE_IMPORT = threading.RLock()
