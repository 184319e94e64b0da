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
    rng, path, refused = random.Random(0), tmp_path / "table.csv", 0

    def cell():
        pieces = rng.choices([*PIECES, *DELIMITERS, *delimiter * 4], k=rng.randrange(9))
        return "".join(pieces).strip()

    for _ in range(60):
        header = ["id", *rng.sample(["photo", "note", "two\nlines"], rng.randrange(3)), "title"]
        rows = [[str(number), *(cell() for _ in header[1:])] for number in range(4)]
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([header, *rows])
        try:
            cells = [record.cells for record in read_records(path, ["id", "title"])]
        except InputError as error:
            assert "may be one row, or several" in str(error)
            refused += 1
        else:
            assert cells == [dict(zip(header, row, strict=True)) for row in rows]
    assert refused < 10  # Cells this full of separators and line breaks can look like rows.


def test_a_cell_may_list_pictures_on_its_second_line(tmp_path):
    note = "See also:\na.jpg, b.jpg, c.jpg"
    assert read(tmp_path, f'id,title,note\n1,Mug,"{note}"\n')[0]["note"] == note


@pytest.mark.parametrize("last", ['2,Boot 14",b.jpg', '2,Boot,14"'])
@pytest.mark.parametrize("header", ["id,title,photo", "id,title,photo,note\n0,Cup,c.jpg"])
@pytest.mark.parametrize("delimiter", DELIMITERS)
def test_a_cell_that_may_be_rows_between_stray_quotes_is_refused(last, header, delimiter, tmp_path):
    text = f'{header}\n1,"Tall boot,a.jpg\n{last}\n'.replace(",", delimiter)
    with pytest.raises(InputError, match=r"lines (2 to 3|3 to 4), may be one row, or several"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("delimiter", "title"),
    [
        (",", "Tall\nand warm"),
        (",", "Tall, warm, dry\nIn red, blue, or black"),
        ("\t", "<ul>\n\t\t<li>Tall\n\t\t<li>Warm\n\t\t</ul>"),
    ],
)
def test_an_ordinary_cell_of_several_lines_is_one_cell(delimiter, title, tmp_path):
    text = 'id,title,photo\n1,"{}",a.jpg\n'.replace(",", delimiter).format(title)
    assert read(tmp_path, text) == [{"id": "1", "title": title, "photo": "a.jpg"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('id,title\n1,Mug\n2,"Tall boot\n3,Lamp\n', "line 3, has a quote that is never closed"),
        ('id,"title\n1,Mug\n', "line 1, has a quote that is never closed"),
        ('id,title\n1,"Tall boot\n2,"Lamp"\n', "line 2, has a quote that is never closed"),
        ('id,title\n1,"Tall boot\n2,14" boot\n', "line 2, has a quote that is never closed"),
        ('id,title,"\n"1,2",Mug,red\n2,Cup,red\n', "line 1, has a quote that is never closed"),
        ('id,title\r1,"\r2,"Lamp"\r', "line 2, has a quote that is never closed"),
        ('id,title,size,photo\n1,"Tall boot,14" high,a.jpg\n', "line 2, has a quote"),
        ("id,title\n1,Mug,red\n", "line 2, has more cells"),
        ("id,title,title\n1,Mug,Cup\n", "two columns named title"),
    ],
)
def test_a_broken_table_is_refused_with_its_cause(text, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
