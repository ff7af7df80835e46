"""The .prob language: text to tokens, tokens to syntax, syntax to a model and its questions."""
