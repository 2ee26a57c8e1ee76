"""Reading a morph set that someone else made, from a table or from folders. No image is opened."""
