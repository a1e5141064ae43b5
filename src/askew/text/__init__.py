"""What a language needs: reading replies, and the words for people, topics and tone."""
