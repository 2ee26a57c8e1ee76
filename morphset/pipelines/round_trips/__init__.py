"""Images that leave for a printer or an editor, and come back as imports."""
