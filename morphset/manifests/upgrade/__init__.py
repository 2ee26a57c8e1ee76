"""All that is known of older formats.

Reading never writes, since a folder may be read-only: older entries are migrated as they are read. `folder.upgrade`
stores the repairs once a command opens the dataset to change it.
"""
