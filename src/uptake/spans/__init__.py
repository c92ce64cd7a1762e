"""The span study of Marin, Guo and Shakarian."""
