"""Testing maps, models and ROIs against labelled pixels."""
