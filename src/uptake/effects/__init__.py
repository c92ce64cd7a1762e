"""Whether users influence each other, how much and for how long."""
