"""The Zarr store: the only code that knows its layout."""

from mvsum.storage.files import StoreError
from mvsum.storage.records import Extent, kinds_of
from mvsum.storage.store import DamagedRecord, Store, is_store

__all__ = ["DamagedRecord", "Extent", "Store", "StoreError", "is_store", "kinds_of"]
