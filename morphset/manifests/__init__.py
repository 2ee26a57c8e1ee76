"""Records, tables, splits, protocols, sealing and exports."""
