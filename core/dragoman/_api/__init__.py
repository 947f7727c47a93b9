"""What users call: `Registry` and `Converter`."""
