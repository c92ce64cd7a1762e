"""The cascade study of Kumar, Guo, Aleali and Shakarian (arXiv:1607.00720)."""
