"""ROIs as shapes: reading them, finding their classes, and burning them into a grid."""
