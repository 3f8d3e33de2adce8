"""The cluster's state. Ansible's workers are separate processes, so it lives in a file, under one lock."""

import contextlib
import fcntl
import pickle
import sqlite3
from pathlib import Path

TABLES = """
create table records (key text primary key, value blob);
create table events (value blob);
"""


class Store:
    """A transaction reads only the records that it needs, and saves what has changed in them."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.database = None
        self.records, self.as_read = {}, {}

    def create(self):
        self.folder.mkdir(parents=True)
        with self.transaction():
            self.database.executescript(TABLES)

    @contextlib.contextmanager
    def transaction(self):
        if self.database:
            yield
            return
        with open(self.folder / "lock", "wb") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.database = sqlite3.connect(self.folder / "state.sqlite")
            self.database.executescript("pragma synchronous = off; pragma journal_mode = memory")
            try:
                yield
            finally:  # Also after an error: what has happened on a host stays.
                self.save()

    def save(self):
        for key, record in self.records.items():
            value = pickle.dumps(record)
            if record is not None and value != self.as_read.get(key):
                self.database.execute("replace into records values (?, ?)", (repr(key), value))
        self.database.commit()
        self.database.close()
        self.database, self.records, self.as_read = None, {}, {}

    def get(self, *key):
        if key not in self.records:
            row = self.database.execute("select value from records where key = ?", (repr(key),)).fetchone()
            self.as_read[key] = row[0] if row else None
            self.records[key] = pickle.loads(row[0]) if row else None
        return self.records[key]

    def put(self, key, record):
        self.records[key] = record

    def setdefault(self, key, record):
        if self.get(*key) is None:
            self.put(key, record)
        return self.get(*key)

    def log(self, event):
        self.database.execute("insert into events values (?)", (pickle.dumps(event),))

    def events(self):
        with self.transaction():
            return [
                pickle.loads(value) for (value,) in self.database.execute("select value from events order by rowid")
            ]

    def forget_events(self):
        with self.transaction():
            self.database.execute("delete from events")
