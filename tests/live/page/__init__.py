"""The page in real browsers. What it shows is set against what the command prints."""
