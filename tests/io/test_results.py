import pandas as pd

from uptake.io.results import read_csv, unescape_formulas, write_spreadsheet_csv


def test_formula_escaping_round_trip(tmp_path):
    names = ["=1+1", " @ann", "'=quoted", "'plain", "NAN"]
    write_spreadsheet_csv(pd.DataFrame({"user": names, "estimate": -1.5}), tmp_path / "table.csv")
    table = read_csv(tmp_path / "table.csv")
    assert table["user"].tolist() == ["'=1+1", "' @ann", "''=quoted", "'plain", "NAN"]
    assert unescape_formulas(table["user"]).tolist() == names
    assert (table["estimate"] == -1.5).all()
