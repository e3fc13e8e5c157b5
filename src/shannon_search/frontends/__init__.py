"""The events of a cited answer in the protocols of front ends."""
