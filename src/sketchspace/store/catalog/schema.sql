-- catalog.sqlite, as a new index gets it. migrations/catalog.py brings older ones to the same.
--
-- A photo's `path` is its folder's number, a slash, and its path within that folder, as bytes.
-- `crc` is a CRC-32 of the row's other values. Tables without one only save work.

CREATE TABLE state (key TEXT PRIMARY KEY, value, crc INTEGER);

-- Where the photos' files are ------------------------------------------------------------------

-- A relative path lies within the index. Searches know a folder once it `is_listed`.
CREATE TABLE folders (id INTEGER PRIMARY KEY AUTOINCREMENT, source TEXT NOT NULL,
    path BLOB NOT NULL UNIQUE, is_listed INTEGER NOT NULL, crc INTEGER);
-- What each directory that holds photos was, to tell an emptied one from a missing disk.
CREATE TABLE directories (path BLOB PRIMARY KEY, device TEXT, inode TEXT, kind TEXT NOT NULL)
    WITHOUT ROWID;
-- Each file as the last update saw it, with its content or else its problem.
CREATE TABLE scanned (path BLOB PRIMARY KEY, size INTEGER, mtime INTEGER, content INTEGER,
    problem TEXT) WITHOUT ROWID;
CREATE INDEX scanned_by_content ON scanned (content);
-- The files that searches see.
CREATE TABLE photos (path BLOB PRIMARY KEY, content INTEGER NOT NULL, crc INTEGER) WITHOUT ROWID;
CREATE INDEX photos_by_content ON photos (content);

-- What each distinct photo is ------------------------------------------------------------------

-- `digest` is the first 16 bytes of the file's SHA-256.
CREATE TABLE contents (id INTEGER PRIMARY KEY AUTOINCREMENT, digest BLOB NOT NULL UNIQUE,
    size INTEGER NOT NULL, crc INTEGER);
CREATE INDEX contents_by_size ON contents (size);
-- Contents that no file has any more, whose blocks are kept for a while.
CREATE TABLE departed (content INTEGER PRIMARY KEY, at REAL, bytes INTEGER);
-- A copy of the tags in library.sqlite, for filters.
CREATE TABLE tags (content INTEGER PRIMARY KEY, words TEXT NOT NULL, crc INTEGER);
-- The metadata in the file itself, and a perceptual hash.
CREATE TABLE embedded (content INTEGER PRIMARY KEY, signature INTEGER NOT NULL,
    facts TEXT NOT NULL, crc INTEGER);
-- Contents whose `details` lag behind `embedded`.
CREATE TABLE renewed (content INTEGER PRIMARY KEY);
-- That metadata with what its source adds, such as a sidecar's, which `stamp` identifies.
CREATE TABLE details (id INTEGER PRIMARY KEY AUTOINCREMENT, path BLOB NOT NULL UNIQUE,
    content INTEGER NOT NULL, stamp TEXT NOT NULL, name TEXT NOT NULL, taken TEXT, rating INTEGER,
    camera TEXT, orientation TEXT, width INTEGER, height INTEGER, caption TEXT,
    keywords TEXT NOT NULL, tags TEXT NOT NULL, crc INTEGER);

-- Items. A photo that belongs to none is an item by itself --------------------------------------

CREATE TABLE items (id INTEGER PRIMARY KEY, source TEXT NOT NULL, key TEXT NOT NULL,
    record TEXT NOT NULL, crc INTEGER);
CREATE INDEX items_by_key ON items (source, key);
CREATE TABLE item_photos (path BLOB NOT NULL, item INTEGER NOT NULL, crc INTEGER,
    UNIQUE (path, item));
CREATE TABLE item_texts (item INTEGER NOT NULL, language TEXT NOT NULL, title TEXT, labels TEXT,
    description TEXT, codes TEXT, link TEXT, crc INTEGER, UNIQUE (item, language));
-- A hash of all that an item holds, so that only changed items are written.
CREATE TABLE item_digests (item INTEGER PRIMARY KEY, digest BLOB NOT NULL);
-- An item has one set of fields or several. A filter must hold of one set.
CREATE TABLE variants (id INTEGER PRIMARY KEY, item INTEGER NOT NULL, record TEXT NOT NULL,
    crc INTEGER);
CREATE INDEX variants_by_item ON variants (item);
-- A variant that holds only for a time, or only in some languages.
CREATE TABLE scopes (variant INTEGER PRIMARY KEY, since, until, languages TEXT, crc INTEGER);
-- A value is a number, a label as text, or any other as JSON in a blob.
CREATE TABLE fields (name TEXT NOT NULL, variant INTEGER NOT NULL, value, crc INTEGER);
CREATE INDEX fields_by_name ON fields (name);
-- Items and details whose texts have changed since the text index's file was written.
CREATE TABLE stale_texts (corpus TEXT NOT NULL, number INTEGER NOT NULL,
    PRIMARY KEY (corpus, number)) WITHOUT ROWID;

-- Features and models ---------------------------------------------------------------------------

CREATE TABLE extractors (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,
    version INTEGER NOT NULL, networks TEXT NOT NULL, crc INTEGER);
-- One description of a photo's regions, or of its pseudo-sketches.
CREATE TABLE blocks (content INTEGER NOT NULL, extractor INTEGER NOT NULL, name TEXT NOT NULL,
    version INTEGER NOT NULL, layout TEXT NOT NULL, data BLOB NOT NULL, crc INTEGER,
    UNIQUE (content, extractor, name, version));
-- `sample` has the digests of the photos that the model was last fitted to.
CREATE TABLE models (number INTEGER PRIMARY KEY AUTOINCREMENT, created TEXT,
    extractor INTEGER NOT NULL, method TEXT NOT NULL, pairs INTEGER NOT NULL,
    sample BLOB NOT NULL, crc INTEGER);
CREATE TABLE model_files (number INTEGER PRIMARY KEY, data BLOB NOT NULL, crc INTEGER);

-- Vectors, which follow from blocks and the model ------------------------------------------------

CREATE TABLE regions (id INTEGER PRIMARY KEY AUTOINCREMENT, content INTEGER NOT NULL,
    box BLOB NOT NULL, crc INTEGER);
CREATE INDEX regions_by_content ON regions (content);
-- In the sketch space, a vector's last number is the region's hub penalty.
CREATE TABLE vectors (region INTEGER NOT NULL, space TEXT NOT NULL, data BLOB NOT NULL,
    crc INTEGER, UNIQUE (space, region));
-- Contents whose vectors lag behind their blocks.
CREATE TABLE outdated (content INTEGER PRIMARY KEY);
-- A file of vectors beside the catalogue, and the regions in it.
CREATE TABLE segments (name TEXT PRIMARY KEY, space TEXT NOT NULL, ids BLOB NOT NULL, crc INTEGER)
