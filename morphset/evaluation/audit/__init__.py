"""The audit: demographics, attack strength by group, shortcuts and integrity of any face dataset."""
