"""Valid CSV is read as it was written, and broken CSV is refused with its cause."""

import csv
import random

import pytest

from sketchspace.common.tables import DELIMITERS, read_records
from sketchspace.errors import InputError

PIECES = ["a.jpg", "b.png", "Tall boot", '14"', '"', "<p>", "靴", " ", "\n", "\r\n", "\r"]


def read(folder, text):
    (folder / "table.csv").write_bytes(text.encode())
    return [record.cells for record in read_records(folder / "table.csv", ["id", "title"])]


@pytest.mark.parametrize("delimiter", DELIMITERS)
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
def test_what_csv_writer_writes_is_read_as_written(delimiter, quoting, tmp_path):
    rng, path = random.Random(0), tmp_path / "table.csv"

    def cell():
        pieces = rng.choices([*PIECES, *DELIMITERS, *delimiter * 4], k=rng.randrange(9))
        return "".join(pieces).strip()

    for _ in range(60):
        header = ["id", *rng.sample(["photo", "note", "two\nlines"], rng.randrange(3)), "title"]
        rows = [[str(number), *(cell() for _ in header[1:])] for number in range(4)]
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([header, *rows])
        cells = [record.cells for record in read_records(path, ["id", "title"])]
        assert cells == [dict(zip(header, row, strict=True)) for row in rows]


def test_a_cell_may_list_pictures_on_its_second_line(tmp_path):
    note = "See also:\na.jpg, b.jpg, c.jpg"
    assert read(tmp_path, f'id,title,note\n1,Mug,"{note}"\n')[0]["note"] == note


@pytest.mark.parametrize("last", ['2,Boot 14",b.jpg', '2,Boot,14"'])
def test_a_cell_that_may_be_rows_between_stray_quotes_is_kept_with_a_warning(
    last, tmp_path, caplog
):
    (cells,) = read(tmp_path, f'id,title,photo\n1,"Tall boot,a.jpg\n{last}\n')
    assert cells["title"].startswith("Tall boot,a.jpg\n2,Boot")
    assert "the row that ends on line 3" in caplog.text


def test_an_ordinary_cell_of_several_lines_gets_no_warning(tmp_path, caplog):
    assert len(read(tmp_path, 'id,title,photo\n1,"Tall\nand warm",a.jpg\n')) == 1
    assert not caplog.text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('id,title\n1,Mug\n2,"Tall boot\n3,Lamp\n', "line 3, has a quote that is never closed"),
        ('id,"title\n1,Mug\n', "line 1, has a quote that is never closed"),
        ('id,title\n1,"Tall boot\n2,"Lamp"\n', "never closed, before line 3"),
        ('id,title\n1,"Tall boot\n2,14" boot\n', "never closed, before line 3"),
        ('id,title,"\n"1,2",Mug,red\n2,Cup,red\n', "never closed, before line 2"),
        ('id,title\r1,"\r2,"Lamp"\r', "never closed, before line 3"),
        ("id,title\n1,Mug,red\n", "line 2, has more cells"),
        ("id,title,title\n1,Mug,Cup\n", "two columns named title"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
