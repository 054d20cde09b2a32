"""Best play: a mechanic with choices as a graph of positions, and what solves that."""
