"""The public functions, one a file. They print nothing, and the commands and the hosting engine call them."""
