"""What every layer needs: errors, safe file writes, seeds, settings, privacy switches."""
