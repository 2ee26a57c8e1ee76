"""The stages of a build, from photos to a published dataset."""
