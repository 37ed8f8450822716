"""The tables of a catalogue. A new file takes every step below, and an old one those it lacks."""

from pathlib import Path

APPLICATION_ID = int.from_bytes(b"FRMC")

FORMAT_1 = f"""
PRAGMA application_id = {APPLICATION_ID};
CREATE TABLE model (fingerprint TEXT NOT NULL, description TEXT NOT NULL);
CREATE TABLE model_files (name TEXT, start INTEGER, content BLOB, PRIMARY KEY (name, start));
CREATE TABLE photos (photo TEXT PRIMARY KEY, path TEXT NOT NULL, identity TEXT, details TEXT);
CREATE INDEX photos_by_identity ON photos (identity);
CREATE TABLE paths (path TEXT, photo TEXT REFERENCES photos, PRIMARY KEY (path, photo));
CREATE TABLE pictures (photo TEXT PRIMARY KEY REFERENCES photos, jpeg BLOB NOT NULL);
CREATE TABLE embeddings (photo TEXT PRIMARY KEY REFERENCES photos, vector BLOB NOT NULL);
CREATE TABLE actions (action INTEGER PRIMARY KEY, time TEXT NOT NULL, summary TEXT NOT NULL);
CREATE TABLE changes (
    action INTEGER REFERENCES actions ON DELETE CASCADE, photo TEXT REFERENCES photos, was TEXT,
    PRIMARY KEY (action, photo));
CREATE TABLE features (matcher TEXT, photo TEXT, arrays BLOB, PRIMARY KEY (matcher, photo));
CREATE TABLE pairs (
    matcher TEXT, photo TEXT, other TEXT, points INTEGER, PRIMARY KEY (matcher, photo, other)
) WITHOUT ROWID
"""

FORMAT_2 = """
ALTER TABLE photos ADD COLUMN exif TEXT NOT NULL DEFAULT '{}';
-- These three follow from the details, and are kept for quick queries.
ALTER TABLE photos ADD COLUMN taken TEXT;
ALTER TABLE photos ADD COLUMN side TEXT;
ALTER TABLE photos ADD COLUMN encounter TEXT;
CREATE INDEX photos_by_encounter ON photos (encounter);
CREATE INDEX paths_by_photo ON paths (photo);

-- An action's number is never used again, so that a page can name the one that it last saw.
ALTER TABLE changes RENAME TO changes_1;
ALTER TABLE actions RENAME TO actions_1;
CREATE TABLE actions (
    action INTEGER PRIMARY KEY AUTOINCREMENT, time TEXT NOT NULL, summary TEXT NOT NULL);
-- A photo's record as it was before the action.
CREATE TABLE changes (
    action INTEGER REFERENCES actions ON DELETE CASCADE, photo TEXT REFERENCES photos, was TEXT,
    details TEXT, exif TEXT, PRIMARY KEY (action, photo));
CREATE INDEX changes_by_photo ON changes (photo);
INSERT INTO actions SELECT * FROM actions_1;
INSERT INTO changes
    SELECT action, photo, was, details, exif FROM changes_1 JOIN photos USING (photo);
DROP TABLE changes_1;
DROP TABLE actions_1;

-- The actions that gave a whole individual another name, and the rows that files have decided.
CREATE TABLE renames (
    action INTEGER PRIMARY KEY REFERENCES actions ON DELETE CASCADE, old TEXT, new TEXT);
CREATE TABLE decisions (
    action INTEGER REFERENCES actions ON DELETE CASCADE, photo TEXT REFERENCES photos,
    identity TEXT, decision TEXT NOT NULL, PRIMARY KEY (action, photo));

-- What the latest search said of a photo. A candidate is a photo, so it follows a change of name.
CREATE TABLE proposals (
    photo TEXT PRIMARY KEY REFERENCES photos, verdict TEXT, grp TEXT, score REAL);
CREATE INDEX proposals_by_group ON proposals (grp);
CREATE TABLE candidates (
    photo TEXT REFERENCES proposals ON DELETE CASCADE, rank INTEGER, other TEXT REFERENCES photos,
    score REAL, points INTEGER, pairs TEXT, PRIMARY KEY (photo, rank));

CREATE TABLE cache (name TEXT PRIMARY KEY, content BLOB NOT NULL);
CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);
INSERT INTO settings VALUES ('id', json_quote(lower(hex(randomblob(16)))))
"""

FORMAT_3 = """
-- The number that a redone action had at first.
ALTER TABLE actions ADD COLUMN origin INTEGER;
-- What each undone action did, and a digest of the records that a redo needs to find.
CREATE TABLE undone (
    turn INTEGER PRIMARY KEY, action INTEGER NOT NULL UNIQUE, origin INTEGER NOT NULL,
    time TEXT NOT NULL, summary TEXT NOT NULL, effects TEXT NOT NULL, grounds TEXT NOT NULL);

-- A digest of the original's pixels, and the box and mask from which the picture was made. A photo
-- of an older format has neither until its original is shown again.
ALTER TABLE photos ADD COLUMN pixels TEXT;
ALTER TABLE photos ADD COLUMN framing TEXT;
CREATE INDEX photos_by_pixels ON photos (pixels);
CREATE TABLE files (
    digest TEXT PRIMARY KEY, pixels TEXT NOT NULL, width INTEGER, height INTEGER,
    orientation INTEGER) WITHOUT ROWID;
-- A picture that is not in use. A change that has one swapped it with its photo's.
CREATE TABLE views (
    view INTEGER PRIMARY KEY, photo TEXT REFERENCES photos, framing TEXT, jpeg BLOB, mask BLOB);
ALTER TABLE changes ADD COLUMN view INTEGER REFERENCES views;
CREATE INDEX decisions_by_photo ON decisions (photo);

-- What the searches had worked out is made again, by the describers and clues of a recipe.
DROP TABLE pairs;
DROP TABLE cache;
DELETE FROM features WHERE matcher != 'mask';
ALTER TABLE features RENAME COLUMN matcher TO kind;
CREATE INDEX features_by_photo ON features (photo);
UPDATE settings
    SET key = 'recipe', value = json_object('extends', 'identify', 'locator', json(value))
    WHERE key = 'locator';

-- Format 1 told of a rename or a merge only in its summary.
INSERT OR IGNORE INTO renames
    SELECT action, was, substr(summary, instr(summary, ' ') + length(was) + 2)
    FROM actions JOIN changes USING (action)
    WHERE 1 IN (instr(summary, 'rename ' || was || ' '), instr(summary, 'merge ' || was || ' '))
"""

STEPS = (FORMAT_1, FORMAT_2, FORMAT_3)
FORMAT_VERSION = len(STEPS)


def is_catalog(path: str | Path) -> bool:
    """Whether the file's header is a catalogue's."""
    try:
        with Path(path).open("rb") as stream:
            header = stream.read(72)
    except OSError:
        return False
    return header.startswith(b"SQLite format 3\0") and header[68:] == APPLICATION_ID.to_bytes(4)
