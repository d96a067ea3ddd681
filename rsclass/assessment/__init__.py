"""Testing maps, models and ROIs against labelled pixels, and drawing the samples to label."""
