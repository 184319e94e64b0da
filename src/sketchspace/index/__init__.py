"""`Index`, the only door to a catalogue, and the records that it gives."""

from sketchspace.feedback.collection import CollectedPair
from sketchspace.feedback.retrain import Retraining
from sketchspace.index.facts import Details, Health, Info
from sketchspace.index.index import Index
from sketchspace.index.updating import Changes
from sketchspace.indexing.history import ModelRecord
from sketchspace.library.boards.boards import Boards
from sketchspace.library.boards.pins import Pin
from sketchspace.library.disks import OFFLINE
from sketchspace.library.folders import FolderInfo
from sketchspace.search.export import Vectors
from sketchspace.search.results import Hit, Hits, HitsRecord, Item, ItemRecord, Notice, Reason
from sketchspace.shop.search_log import Click, Search, SearchLog
from sketchspace.shop.source import FeedReport
from sketchspace.shop.storefront import Storefront

__all__ = [
    "OFFLINE",
    "Boards",
    "Changes",
    "Click",
    "CollectedPair",
    "Details",
    "FeedReport",
    "FolderInfo",
    "Health",
    "Hit",
    "Hits",
    "HitsRecord",
    "Index",
    "Info",
    "Item",
    "ItemRecord",
    "ModelRecord",
    "Notice",
    "Pin",
    "Reason",
    "Retraining",
    "Search",
    "SearchLog",
    "Storefront",
    "Vectors",
]
