"""What users ask for, one job a file. The command line only calls these."""
