import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from astropy import units as u
from astropy.table import MaskedColumn, QTable, Table

from lyrae import InputError
from lyrae.tables import (
    find_column,
    numeric_column,
    read_table,
    reading,
    text_column,
    write_table,
)

CLEAN = "id,mass,teff\n007,0.65,6600\nRR Lyr,0.7,6450\n4591840421961893889,0.58,7000\n"
SEMICOLONS = CLEAN.replace(",", ";")
HAND_SAVED = {
    "clean": CLEAN,
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": SEMICOLONS,
    "decimal commas": SEMICOLONS.replace(".", ","),
    "quoted decimal commas": CLEAN.replace("0.65", '"0,65"')
    .replace("0.7", '"0,7"')
    .replace("0.58", '"0,58"'),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace("RR Lyr", '"RR Lyr"').replace(",", "   "),
    "spaces after commas": CLEAN.replace(",", ", "),
    "title": "My stars of 2024\n\n" + CLEAN,
    "padded title": "My stars,,\nExported,2024,\n,,\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n\n,,\n"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "upper case": CLEAN.replace("id,mass,teff", "ID, Mass ,Teff"),
    "units in names": CLEAN.replace("mass,teff", "Mass [Msun],Teff (K)"),
    "commented header": "# from a paper\n# " + CLEAN,
    "units row": CLEAN.replace("teff\n", "teff\n,Msun,K\n"),
    "separator line": "sep=;\n" + SEMICOLONS,
}


def from_text(tmp_path, text):
    (tmp_path / "t.csv").write_bytes(text.encode())
    return read_table(tmp_path / "t.csv")


@pytest.mark.parametrize("text", HAND_SAVED.values(), ids=HAND_SAVED)
def test_hand_saved_files_give_the_clean_values(tmp_path, text):
    table = from_text(tmp_path, text)
    assert list(text_column(table, "id")) == ["007", "RR Lyr", "4591840421961893889"]
    assert list(numeric_column(table, "mass")) == [0.65, 0.7, 0.58]
    assert list(numeric_column(table, "teff")) == [6600, 6450, 7000]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no data"),
        ("mass;teff\n0.6;6,600\n0.7;6,500\n", "row 1.*thousands"),
        ("mass;teff\n1;6,600\n1;6,500\n", "row 1.*thousands"),
        ("mass,teff\n0.6,6600\n0.7,6,500\n0.6,6600\n", "row 2 has more values"),
        ("mass teff z\n0.6 6600 0.1\n6600 0.1\n0.6 6600 0.1\n", "line 3 has 2 values"),
        ("mass,teff\n0.6,6600\n0.7,hot\n", "row 2: 'hot'"),
        ("teff,teff\n1,2\n", "two columns|no column"),
        ("Teff,TEFF\n1,2\n", "could each be"),
        ("mass,logl\n0.6,1.7\n", "the columns are mass, logl"),
        ("<!DOCTYPE html><html>", "web page"),
        ("PK\x03\x04", "spreadsheet"),
        ("PAR1 cut short", "cannot be read"),
        ('<VOTABLE><STREAM href="elsewhere.dat"/></VOTABLE>', "held elsewhere"),
    ],
)
def test_unclear_files_are_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        numeric_column(from_text(tmp_path, text), "teff")


def test_a_first_row_with_gaps_is_kept(tmp_path):
    assert len(from_text(tmp_path, "id,mass,teff\nfirst,,\nb,0.6,6600\nc,0.7,6500\n")) == 3
    assert len(from_text(tmp_path, "1.5 nan nan\n2.5 15.1 0.1\n3.5 15.2 0.1\n")) == 3


def test_a_parameter_table_of_one_row(tmp_path):
    assert numeric_column(from_text(tmp_path, "mass,feh\n0.65,\N{MINUS SIGN}1.5"), "feh") == [-1.5]


def test_blanks_masks_and_units():
    table = QTable({"P": [12.0, 6.0] * u.hour, "x": MaskedColumn([1, 0], mask=[0, 1]), "y": ["n/a", "?"]})
    table = read_table(table)
    assert list(numeric_column(table, "p", unit="d")) == [0.5, 0.25]
    np.testing.assert_array_equal(numeric_column(table, "x"), [1, np.nan])
    assert np.isnan(numeric_column(table, "y", unreadable="blank")).all()
    with pytest.raises(InputError, match="cannot be converted"):
        numeric_column(table, "P", unit="K")


def test_a_unit_in_a_name_is_applied():
    assert numeric_column(Table({"Period (h)": [12.0]}), "period", unit="d") == [0.5]


def test_exact_case_tells_bands_apart():
    assert find_column(Table({"I": [1], "i": [2]}), "i") == "i"


def test_a_data_frame_keeps_long_ids_beside_blanks():
    frame = pd.DataFrame({"id": pd.array([4591840421961893889, None]), "m": [1.0, 2.0]}).set_index("id")
    assert list(text_column(read_table(frame), "id")) == ["4591840421961893889", ""]


@pytest.mark.parametrize("ending", [".csv", ".ecsv", ".parquet", ".fits"])
def test_round_trip(tmp_path, ending):
    table = Table({"id": ["=A1", "007", "a,b"], "x": [0.1234567890123, np.nan, -3.0]})
    write_table(table, tmp_path / f"t{ending}")
    again = read_table(tmp_path / f"t{ending}")
    assert list(text_column(again, "id")) == list(table["id"])
    np.testing.assert_allclose(numeric_column(again, "x"), table["x"], rtol=1e-14)
    assert [path.name for path in tmp_path.iterdir()] == [f"t{ending}"]


@pytest.mark.parametrize("kind", ["votable", "ascii.ipac", "ascii.mrt", "ascii.ecsv"])
def test_formats_are_known_by_content(tmp_path, kind):
    Table({"mass": [0.6, 0.7], "period": [12.0, 6.0] * u.hour}).write(tmp_path / "t.txt", format=kind)
    (tmp_path / "t.gz").write_bytes(gzip.compress((tmp_path / "t.txt").read_bytes()))
    for name in ("t.txt", "t.gz"):
        assert list(numeric_column(read_table(tmp_path / name), "period", unit="d")) == [0.5, 0.25]


def test_csv_cells_cannot_be_formulas(capsys):
    write_table(Table({"id": ["=1+1", "@x", "-1+1", "-1.5"], "x": [-1.5, 0, np.nan, 2]}))
    assert capsys.readouterr().out == "id,x\n'=1+1,-1.5\n'@x,0\n'-1+1,\n-1.5,2\n"


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "t.csv").write_text("old")
    with pytest.raises(InputError, match="arrays"):
        write_table(Table({"curve": np.zeros((2, 3))}), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "old"


@pytest.mark.parametrize(("name", "cause"), [("t.xlsx", "endings"), ("none/t.csv", "does not exist")])
def test_bad_outputs_are_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_table(Table({"x": [1]}), tmp_path / name)


def test_the_size_limit_holds_for_packed_files_too(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "MAX_BYTES", 1000)
    (tmp_path / "t.csv").write_text(CLEAN * 100)
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode() * 100))
    for name in ("t.csv", "t.csv.gz"):
        with pytest.raises(InputError, match="larger than the limit"):
            read_table(tmp_path / name)


def test_importing_loads_no_heavy_library():
    code = "import sys, lyrae.tables, lyrae.cli.period, lyrae.cli.fourier; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"astropy", "pandas", "numba", "matplotlib", "scipy"} & set(loaded.split())


def test_a_cds_error_column_is_not_a_reddening():
    assert find_column(Table({"e_BV": [0.01]}), "ebv") is None
    assert find_column(Table({"E_BV": [0.01]}), "ebv") == "E_BV"
