"""Two rankers over SQLite's FTS5."""

import re
import sqlite3
import threading

from examples.recipes.corpus import recipes

PAGE_SIZE = 10
# bm25() takes a weight for each column, and is more negative for a better match.
RANKERS = {
    "bm25": "bm25(recipes)",
    "title-and-stars": "bm25(recipes, 0, 10, 1, 0) * (1 + stars / 10)",
}


class Index:
    def __init__(self) -> None:
        self.recipes = {recipe.id: recipe for recipe in recipes()}
        self._lock = threading.Lock()
        self._db = sqlite3.connect(":memory:", check_same_thread=False)
        self._db.execute(
            "CREATE VIRTUAL TABLE recipes USING fts5(id UNINDEXED, title, method, stars UNINDEXED, tokenize=porter)"
        )
        self._db.executemany("INSERT INTO recipes VALUES (?, ?, ?, ?)", self.recipes.values())

    def search(self, query: str, ranker: str) -> list[str]:
        # Quoted, so that words such as NOT are not taken for FTS5's operators.
        words = " ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
        sql = f"SELECT id FROM recipes WHERE recipes MATCH ? ORDER BY {RANKERS[ranker]}, id LIMIT ?"
        with self._lock:
            return [id_ for (id_,) in self._db.execute(sql, [words, PAGE_SIZE])]
