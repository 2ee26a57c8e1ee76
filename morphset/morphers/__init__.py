"""Two faces in, one image out."""
