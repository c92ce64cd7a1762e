"""The registry of classifiers, and the random forest."""
