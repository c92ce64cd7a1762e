"""The containers of tables, behind one interface: delimited text, JSON, Parquet, workbooks and frames."""
