"""Task lists for detection, demorphing and verification."""
