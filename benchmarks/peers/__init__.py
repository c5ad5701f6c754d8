"""What Toolwire is compared with. These run in the peers' own environment."""
