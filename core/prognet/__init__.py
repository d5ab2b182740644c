"""Gene subnetworks that predict survival. Start with `prognet.study.run.run_study`."""

from importlib.metadata import version

__version__ = version("prognet")
