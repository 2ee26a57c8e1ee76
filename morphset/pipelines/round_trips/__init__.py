"""Images that leave for a printer, an editor or another morphing tool, and come back as imports."""
