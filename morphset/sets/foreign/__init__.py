"""Reading a set that someone else made, from a table or from folders."""
