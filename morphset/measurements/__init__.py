"""Embeddings and simple traits of stored images, measured once and cached."""
