"""Sizes past which input is refused. docs/formats.md gives the reasons."""

BANDS = 1000
CLASSES = 256
METADATA_BYTES = 2 * 2**20
TEXT_BYTES = 512 * 2**20
PACKED_BYTES = 4 * 2**30
ARCHIVE_BYTES = 16 * 2**30
ARCHIVE_MEMBERS = 5000
SAMPLE_POINTS = 1_000_000
MAJORITY_WINDOW = 51
