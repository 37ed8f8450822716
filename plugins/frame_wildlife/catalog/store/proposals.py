"""What the latest search said of each photo, and the catalogue as a review reads it."""

from collections.abc import Sequence

from frame_wildlife.catalog.store.database import Database

# A photo that has a history and no name was set aside.
STATE = "coalesce(identity, (SELECT '' FROM changes WHERE changes.photo = photos.photo))"


class Proposals(Database):
    def keep_proposals(self, proposals: Sequence[tuple], candidates: Sequence[tuple]) -> None:
        """Rows of photo, verdict, group and score; and of photo, rank, other, score, the count of
        points, and the points as JSON. They replace any earlier ones for these photos."""
        with self.transaction():
            self.write("DELETE FROM proposals WHERE photo = ?", (row[:1] for row in proposals))
            self.write("INSERT INTO proposals VALUES (?, ?, ?, ?)", proposals)
            self.write("INSERT INTO candidates VALUES (?, ?, ?, ?, ?, ?)", candidates)

    def candidates(self, photo: str) -> list[tuple[str, float, int, str]]:
        query = "SELECT other, score, points, pairs FROM candidates WHERE photo = ? ORDER BY rank"
        return self.rows(query, photo)

    def cards(self) -> list[tuple]:
        """Each photo's key, path, `state`, time, side, verdict, group, first candidate, and any
        encounter that is more than its day."""
        query = f"""
            SELECT photo, path, {STATE}, taken, side, verdict, grp,
                (SELECT other FROM candidates WHERE candidates.photo = photos.photo ORDER BY rank),
                nullif(encounter, 'day ' || coalesce(taken, ''))
            FROM photos LEFT JOIN proposals USING (photo) ORDER BY photos.rowid"""
        return self.rows(query)

    def state(self, photo: str) -> str | None:
        """Its name, or "" if it is set aside, or None if it waits for a decision."""
        return self.value(f"SELECT {STATE} FROM photos WHERE photo = ?", photo)

    def states(self) -> dict[str, str | None]:
        return dict(self.rows(f"SELECT photo, {STATE} FROM photos"))

    def stamp(self) -> str:
        """Differs after any change of the cards."""
        parts = (
            "SELECT count(*), total(action) FROM actions",
            "SELECT count(*) FROM photos",
            "SELECT count(DISTINCT grp), total(score), total(length(verdict)) FROM proposals",
            "SELECT seq FROM sqlite_sequence ORDER BY name",
        )
        return repr([self.rows(each) for each in parts])
