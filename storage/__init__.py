"""The Zarr store: the only code that knows its layout."""

from mvsum.storage.files import StoreError
from mvsum.storage.store import Store, is_store

__all__ = ["Store", "StoreError", "is_store"]
