"""Labels and a sweep's rows, as NumPy, pandas and spreadsheets save them."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from common import BUILD, MODEL, SHAPES, command, output_of

PICTURES = np.load(SHAPES / "pictures.npy").reshape(-1, 1, 24, 24, 3)[:4]
# The model gets all four right, so one wrong label gives 75 %.
LABELS = [*np.loadtxt(SHAPES / "labels.txt", dtype=int)[:3].tolist(), 0]
FRAME = pd.DataFrame({"File": [f"my {i}.png" for i in range(4)], "Label": LABELS})
SHUFFLED = FRAME.iloc[[2, 0, 3, 1]]
SAVERS = {
    "savetxt": lambda to: np.savetxt(to, LABELS),
    "savetxt with a header": lambda to: np.savetxt(to, LABELS, header="the classes"),
    "savetxt in a row": lambda to: np.savetxt(to, [LABELS], fmt="%d"),
    "floats": lambda to: np.lib.format.write_array(to, np.array(LABELS, float)),
    "byte-order mark": lambda to: np.savetxt(
        to, LABELS, fmt="%d", newline="\r\n", header="\ufeff", comments="", encoding="utf-8"
    ),
    "one column": lambda to: FRAME["Label"].to_csv(to, index=False, encoding="utf-8-sig"),
    "a series": lambda to: pd.Series(LABELS).to_csv(to),
    "no header": lambda to: SHUFFLED.to_csv(to, index=False, header=False),
    "with an index": SHUFFLED.to_csv,
    "label first": lambda to: SHUFFLED[["Label", "File"]].to_csv(to, index=False),
    "semicolons": lambda to: SHUFFLED.to_csv(to, index=False, sep=";", lineterminator="\r\n"),
    "tabs": lambda to: SHUFFLED.to_csv(to, index=False, sep="\t"),
    "quoted": lambda to: SHUFFLED.to_csv(to, index=False, quoting=csv.QUOTE_ALL),
    "Windows": lambda to: SHUFFLED.assign(File="C:\\in\\" + SHUFFLED["File"]).to_csv(to),
    "further columns": lambda to: SHUFFLED.assign(fold=3, class_name="disc").to_csv(to),
}


@pytest.mark.parametrize("saver", SAVERS)
def test_each_way_to_save_labels_gives_the_same_accuracy(saver):
    Path("in").mkdir()
    for i, picture in enumerate(PICTURES):
        np.save(f"in/my {i}.npy", picture)
    with Path("labels").open("wb") as file:
        SAVERS[saver](file)
    report = json.loads(command("run", MODEL, "-i", "in", "--labels", "labels", "--json", "-"))
    assert report["quality"]["top1_percent"] == 75


def as_shown(cell, decimal):
    """A spreadsheet keeps a number's first digits, and has its own words for truth."""
    try:
        return f"{float(cell):.9G}".replace(".", decimal)
    except ValueError:
        return cell.upper() if cell in ("true", "false") else cell


@pytest.mark.parametrize(
    ("separator", "decimal", "ending", "quoting"),
    [
        (",", ".", "\r\n", csv.QUOTE_MINIMAL),
        (";", ",", "\r\n", csv.QUOTE_MINIMAL),
        ("\t", ".", "\r", csv.QUOTE_ALL),
    ],
)
def test_a_sweep_resumes_from_what_a_spreadsheet_saved(separator, decimal, ending, quoting):
    sweep = [
        "sweep",
        MODEL,
        "--vary",
        "clock_mhz=333.3,700.0",
        "--vary",
        "matrix.depthwise=true,false",
    ]
    command(*sweep, "--csv", "clean.csv")
    header, *rows = csv.reader(Path("clean.csv").read_text().splitlines())
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerow([title.title() for title in reversed(header)])
    writer.writerows(
        [as_shown(cell, decimal) for cell in reversed(row)] for row in reversed(rows[1:])
    )
    Path("saved.csv").write_bytes(text.getvalue().rstrip().encode("utf-8-sig"))

    words = [BUILD / "bin/tilesim", *sweep, "--csv", "saved.csv"]
    assert "has 3 of 4 rows already" in output_of("sh", "-c", '"$@" 2>&1', "sh", *words)
    clean, saved = pd.read_csv("clean.csv"), pd.read_csv("saved.csv")
    exact = clean.columns.drop("energy_uj")
    pd.testing.assert_frame_equal(saved[exact], clean[exact], check_exact=True)
    np.testing.assert_allclose(saved["energy_uj"], clean["energy_uj"], rtol=5e-9)
