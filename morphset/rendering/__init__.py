"""Frames, blends and the renderer: the vocabulary that the stages share."""
