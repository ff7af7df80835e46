"""What a question comes to, as exact, immutable data. `display` turns it into text."""
