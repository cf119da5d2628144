import pytest

from prequent_observers.redaction import redacted


@pytest.mark.parametrize(
    ("given", "logged"),
    [
        ("postgresql://ann:p@ss/w@db:5432/sales?sslkey=k", "postgresql://db:5432"),
        ("https://host/hooks/SECRET?signature=SECRET", "https://host"),
        ("/home/ann/my files/https:/ann:SECRET@host/x.csv?sig=SECRET", "https://host"),
        ("Server=db;Pwd=SECRET;Port=1", "Server=db;Pwd=***;Port=1"),
        ("/home/ann/my files/sales.csv", "sales.csv"),
        (r"C:\Users\ann\sales.csv", "sales.csv"),
        (["/data/2024/*.csv", "~/work/sales/"], ["*.csv", "sales/"]),
        ("No file '/home/ann/sales.csv' is there.", "No file 'sales.csv' is there."),
        (
            {"loader": {"api_key": "SECRET", "Token": 1234}},
            {"loader": {"api_key": "***", "Token": "***"}},
        ),
    ],
)
def test_secrets_and_folders_are_left_out(given, logged):
    assert redacted(given) == logged


@pytest.mark.parametrize(
    "given",
    [
        "amazon/chronos-2",
        "Europe/Berlin",
        "*/*",
        "%d/%m/%Y",
        "Mon 09:00",
        "in / out",
        {"tokens": 8},
    ],
)
def test_other_options_stay_as_they_are(given):
    assert redacted(given) == given
