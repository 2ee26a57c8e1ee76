"""Automatic retouching: small steps that decide, band by band, who gives what to the morph."""
