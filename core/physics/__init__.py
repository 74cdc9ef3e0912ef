"""Plants that are pulled, hit, cut, burnt and rained on."""
