from .files import StoreError as StoreError
from .records import Extent as Extent
from .records import kinds_of as kinds_of
from .store import DamagedRecord as DamagedRecord
from .store import Store as Store
from .store import is_store as is_store
