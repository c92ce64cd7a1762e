"""The page and the table that compare several datasets."""
