"""SQLite files: opening, locking, checksums, upgrades and salvage."""
