"""The pages of the site, and the addresses that engines call."""
