# One rule, which compiles at once. Loading it shows whether Kingfisher will use a cache folder.
rules:
  - { id: subcon.probe, name: Probe, pattern: (probe), confidence: high }
