"""What studies share: asking a closed question, and reading, summing and simulating its answers."""
