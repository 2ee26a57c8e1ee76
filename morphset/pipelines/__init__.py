"""The recipe, pairing, labelling, the Prefect flows and the training stream."""
