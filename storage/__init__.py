"""The Zarr store: the only code that knows its layout. Names load on first use, since Zarr is slow to."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
