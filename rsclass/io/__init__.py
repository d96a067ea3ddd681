"""Files in and out. Nothing here classifies or schedules."""
