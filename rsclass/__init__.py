"""Land-cover classification of satellite scenes.

The public names are listed in `__init__.pyi`. Each is imported on first use, to start quickly.
"""

import lazy_loader

from rsclass._version import __version__ as __version__

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
