"""A PostgreSQL server, seen through an independent client."""

import psycopg
from psycopg import sql
from psycopg.conninfo import make_conninfo
from psycopg.rows import dict_row


class Postgres:
    def __init__(self, url):
        self.url = url

    def url_with(self, **settings):
        """A connection string with another user, dbname, port and so on."""
        return make_conninfo(self.url, **settings)

    def connect(self, schema=None, **settings):
        """A new connection in autocommit mode, whose rows are dictionaries."""
        connection = psycopg.connect(self.url_with(**settings), autocommit=True, row_factory=dict_row)
        if schema:
            connection.execute(sql.SQL("SET search_path TO {}").format(sql.Identifier(schema)))
        return connection

    def query(self, statement, params=None, schema=None, **settings):
        """The rows of a statement, run on a connection of its own so that restarts do not matter."""
        with self.connect(schema, **settings) as connection:
            cursor = connection.execute(statement, params)
            return cursor.fetchall() if cursor.description else []

    def drop_schemas(self, prefix):
        for row in self.query("SELECT nspname FROM pg_namespace WHERE starts_with(nspname, %s)", [prefix]):
            self.query(sql.SQL("DROP SCHEMA {} CASCADE").format(sql.Identifier(row["nspname"])))
