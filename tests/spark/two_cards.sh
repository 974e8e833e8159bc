#!/usr/bin/env bash
# Spark's discovery script for a worker that has the simulator's two cards.
echo '{"name": "gpu", "addresses": ["0", "1"]}'
