# The settings of Docker Compose, and a start for `idem up --config`. docs/configuration.md lists them all.
cache_ttl: 300
message_countback: 1
