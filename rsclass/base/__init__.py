"""Small values that every other folder shares: grids, legends, band identities, pixel sets, errors."""
