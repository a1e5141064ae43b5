"""In-process transformers models. Importing the modules here needs the [local] extra."""
