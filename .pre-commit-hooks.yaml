- id: kvgauge-check
  name: kvgauge check
  description: Fails when a model server would not start or hold its load. Needs kvgauge on the PATH.
  entry: kvgauge check
  language: system
  # Servers that share a card, and their ConfigMaps, may be in files that the commit leaves alone.
  pass_filenames: false
  args: [.]
