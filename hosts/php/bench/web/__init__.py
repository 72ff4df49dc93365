"""Real applications on real FPM pools: `ci/bench web`."""
