"""The engine holds the releases and their keys. It accepts no connection, and sends the site totals only."""
