"""Pairs, labels and features, as spreadsheets and scripts save them."""

import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from sketchspace import train
from sketchspace.common.tables import csv_bytes
from sketchspace.datasets import Pair, read_pairs
from sketchspace.datasets.feature_files import checked_labels, read_label_columns, read_view
from sketchspace.datasets.pairs import labels_of
from sketchspace.datasets.views import read_views
from sketchspace.errors import InputError
from sketchspace.study.data import from_views
from sketchspace.study.splits import given_rows

SAVED = {
    "clean": lambda text: text,
    "byte order mark": lambda text: "\ufeff" + text,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "windows line ends": lambda text: text.replace("\n", "\r\n"),
    "spaces": lambda text: text.replace(",", " , "),
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n,,\n"),
    "a title": lambda text: "Our data, 2024\n\n" + text,
    "an empty last column": lambda text: text.replace("\n", ",\n"),
    "header case": lambda text: text[:12].upper() + text[12:],
    "backslashes": lambda text: text.replace("/", "\\"),
}
saved = pytest.mark.parametrize("change", SAVED.values(), ids=SAVED)


def read_features(spec):
    return read_view(spec).values


def read_labels(spec, count):
    return read_label_columns(spec, count).values


def written(folder, text, name="table.csv"):
    (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return str(folder / name)


@saved
def test_pairs(change, tmp_path):
    text = "sketch,photo,label,split,tags\n"
    text += "s/1.png,p/靴.jpg,boot,Train,Red tall\ns/2.png,p/2.jpg,,test,\n"
    written(tmp_path, change(text), "pairs.csv")
    assert read_pairs(tmp_path) == [
        Pair(tmp_path / "s/1.png", tmp_path / "p/靴.jpg", "boot", "train", ("red", "tall")),
        Pair(tmp_path / "s/2.png", tmp_path / "p/2.jpg", None, "test"),
    ]


@saved
@pytest.mark.parametrize("header", ["", "f1,f2,f3\n", "0,1,2\n"])
def test_features(change, header, tmp_path):
    file = written(tmp_path, change(header + "1.5,2,-3e2\n4,5.25,6\n"))
    assert read_features(file).tolist() == [[1.5, 2, -300], [4, 5.25, 6]]


@saved
def test_labels(change, tmp_path):
    file = written(tmp_path, change("number,label\n1,boot\n2,heel\n3,boot\n"))
    assert read_labels(file, 3).tolist() == ["boot", "heel", "boot"]


@pytest.mark.parametrize(
    "text",
    [
        "1,5;2\n0,25;4\n",
        "1.5 2\n0.25 4\n",
        ",a,b\n0,1.5,2\n1,0.25,4\n",
        "id,a,b\nx,1.5,2\ny,.25,4\n",
    ],
)
def test_decimal_commas_spaces_and_row_names(text, tmp_path):
    assert read_features(written(tmp_path, text)).tolist() == [[1.5, 2], [0.25, 4]]


@pytest.mark.parametrize(
    ("read", "text", "complaint"),
    [
        (read_pairs, "a,b\n1,2\n", "no header row"),
        (read_pairs, "sketch,photo\n", "no pairs"),
        (read_pairs, "sketch,photo\na.png,\n", "line 2, has no photo"),
        (read_pairs, "sketch,photo\na,1.png,b.jpg\n", "line 2, has more cells"),
        (read_pairs, "sketch,photo,split\na.png,b.jpg,tset\n", "line 2: the split"),
        (read_pairs, 'sketch,photo,label\na.png,b.jpg,"x\nc.png,d.jpg,y\n', "never closed"),
        (read_pairs, b"sketch,photo\nno\xebl.png,b.jpg\n", "line 2, is not UTF-8"),
        (read_features, "1,2\n3,x\n", "line 2: 'x' is not a number"),
        (read_features, "1,7\n3,\n5,6\n", "line 2"),
        (read_features, "1,7\n3,nan\n", "row 2, holds NaN"),
        (read_features, "1,234;2\n3;4\n", "decimals or thousands"),
        (read_features, "id,a,b\n1,2,3\n2,4,5\nTotal,6,8\n", "line 4, sums up"),
    ],
)
def test_ambiguous_tables_name_the_cause(read, text, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        read(written(tmp_path, text))


def test_an_id_column_is_no_feature_wherever_it_stands(tmp_path):
    for text in (
        "ID,a,b\n7,1,2\n8,3,4\n",
        "a,b,id\n1,2,7\n3,4,8\n",
        ",a,name,b\n0,1,x,2\n1,3,y,4\n",
    ):
        assert read_features(written(tmp_path, text)).tolist() == [[1, 2], [3, 4]]


def test_words_that_differ_only_in_case_are_refused_as_labels(tmp_path):
    file = written(tmp_path, "sketch,photo,label\ns,p,Boot\ns,p,boot\ns,p,heel\n")
    for read in (lambda: labels_of(read_pairs(file)), lambda: read_labels(file, 3)):
        with pytest.raises(InputError, match=r"differ only in case: Boot, boot\."):
            read()
    assert checked_labels(["A", "a"], 2, "labels").tolist() == ["A", "a"]


def test_arrays_by_key(tmp_path):
    matrix, one_hot = np.arange(6.0).reshape(3, 2), np.eye(2)[[1, 0, 1]]
    np.save(tmp_path / "one.npy", matrix)
    np.savez(tmp_path / "two.npz", x=matrix, y=one_hot)
    savemat(tmp_path / "two.mat", {"x": matrix, "y": np.array(["b", "a", "b"], object)})
    for name in ("one.npy", "two.npz:x", "two.mat:x"):
        assert np.array_equal(read_features(str(tmp_path / name)), matrix)
    assert read_labels(str(tmp_path / "two.npz:y"), 3).tolist() == ["1", "0", "1"]
    assert read_labels(str(tmp_path / "two.mat:y"), 3).tolist() == ["b", "a", "b"]
    with pytest.raises(InputError, match="from x, y"):
        read_features(str(tmp_path / "two.mat"))


@given(st.lists(st.text("ab=+@-'\";,|靴 ", min_size=1).map(str.strip).filter(bool), min_size=1))
def test_written_text_stays_text_and_reads_back(tmp_path_factory, labels):
    content = csv_bytes([("sketch", "photo", "label"), *(("s", "p", label) for label in labels)])
    assert not any(row[2][0] in "=+@-" for row in csv.reader(io.StringIO(content.decode())))
    file = written(tmp_path_factory.mktemp("table"), content)
    assert [pair.label for pair in read_pairs(file)] == labels


@given(st.text('sp.,;"\n\r\t\0/\\', max_size=30))
def test_any_manifest_is_read_or_refused(tmp_path_factory, body):
    file = written(tmp_path_factory.mktemp("table"), "sketch,photo\n" + body)
    try:
        assert all(pair.sketch.is_absolute() for pair in read_pairs(file))
    except InputError as error:
        assert file in str(error)


@pytest.mark.parametrize(
    ("sketches", "photos"),
    [
        ("{}/sketches", "{}/images"),
        ("Set_sketch_{}", "Set_photo"),
        ("{}A", "{}B"),
        ("{}ing sketch", "{}ing photo"),
    ],
)
def test_the_fields_folder_layout(sketches, photos, tmp_path):
    expected = []
    for split, drawn, photo in (
        ("test", "b_1", "b_1"),
        ("train", "a", "a"),
        ("train", "c_v1_3", "c_v1"),
    ):
        sketch_file = tmp_path / sketches.format(split) / f"{drawn}.png"
        photo_file = tmp_path / photos.format(split) / f"{photo}.JPG"
        for file in (sketch_file, photo_file):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.touch()
        expected.append(Pair(sketch_file, photo_file, split=split))
    assert read_pairs(tmp_path) == expected


def test_missing_files_are_listed_together(tmp_path):
    with pytest.raises(InputError, match=r"\(3\): .*a\.png, .*b\.jpg, .*c\.png"):
        train(written(tmp_path, "sketch,photo\na.png,b.jpg\nc.png,b.jpg\n"))


def table(folder, name, header, *columns):
    rows = (",".join(map(str, row)) for row in zip(*columns, strict=True))
    return written(folder, "\n".join([header, *rows]) + "\n", name)


@pytest.mark.parametrize("heading", ["sample_id", "id", '""', "Unnamed: 0"])
def test_labels_and_row_names_are_never_features(heading, tmp_path, caplog):
    x, y = np.random.default_rng(0).normal(size=(2, 12)).round(3)
    a = table(tmp_path, "a.csv", f"{heading},x,y,kind", range(1, 13), x, y, np.arange(12) % 3)
    with caplog.at_level("INFO", "sketchspace"):
        first, second, labels = read_views((a, a), f"{a}:kind")
    assert first.values.tolist() == second.values.tolist() == np.column_stack([x, y]).tolist()
    assert labels.tolist() == list("012" * 4)
    assert "12 rows, 2 feature columns (x to y); set aside" in caplog.text


def test_views_are_paired_by_their_ids(tmp_path):
    a = table(tmp_path, "a.csv", "id,x", "pqr", [1.5, 2.5, 3.5])
    b = table(tmp_path, "b.csv", "id,x", "rpq", [3, 1, 2])
    assert read_views((a, b), None)[1].values.tolist() == [[1], [2], [3]]
    with pytest.raises(InputError, match="different values of id"):
        read_views((a, table(tmp_path, "b.csv", "id,x", "rpz", [3, 1, 2])), None)


@pytest.mark.parametrize("header", ["0,1", "1,2", "id,0,1", ",0,1"])
def test_numbers_as_a_header(header, tmp_path):
    columns = [[7, 8]] * (header.count(",") - 1) + [[0.5, 1.5], [2.5, 3.5]]
    assert read_features(table(tmp_path, "a.csv", header, *columns)).tolist() == [
        [0.5, 2.5],
        [1.5, 3.5],
    ]


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("label\nboot; tall\nboot\nboot; low\n", ["boot; tall", "boot", "boot; low"]),
        ("species\na\nb\na\n", ["a", "b", "a"]),
        ("a,b\n1,0\n0,1\n1,0\n", ["a", "b", "a"]),
        ("a,b\nTrue,False\nFalse,True\nTrue,False\n", ["a", "b", "a"]),
        ("a,b\n1,-1\n-1,1\n1,-1\n", ["a", "b", "a"]),
        ('"x"\n"1" "tall boot"\n"2" "heel"\n"3" "heel"\n', ["tall boot", "heel", "heel"]),
        ("0\n0\n1\n0\n", ["0", "1", "0"]),
        ("id,label\n1,mean\n2,kind\n3,mean\n", ["mean", "kind", "mean"]),
        ("a,b\n1,1\n0,1\n1,0\n", [[True, True], [False, True], [True, False]]),
    ],
)
def test_ordinary_tables_of_labels(text, labels, tmp_path):
    assert read_labels(written(tmp_path, text), 3).tolist() == labels


@pytest.mark.parametrize("label", ["Tall.\nVery tall.", "a\r=1+1", "a\r\nb"])
def test_cells_of_several_lines(label, tmp_path):
    content = csv_bytes([("sketch", "photo", "label"), ("s.png", "p.jpg", label)])
    assert len(list(csv.reader(io.StringIO(content.decode(), newline="")))) == 2
    assert read_pairs(written(tmp_path, content))[0].label == label


@given(st.text('01x.,;"\n\t -e', max_size=30), st.sampled_from(["table.csv", "a.npy", "a.mat"]))
def test_any_feature_file_is_read_or_refused(tmp_path_factory, body, name):
    file = written(tmp_path_factory.mktemp("table"), body, name)
    for read in (read_features, lambda spec: read_labels(spec, 2)):
        try:
            assert len(read(file))
        except InputError as error:
            assert name in str(error)


ORDER = np.random.default_rng(0).permutation(12)


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("image", "shoe {}", "shoe {}"),
        ("id", "1{:03}", "1{:03}.0"),
        ("sku", "007{:03}", "7{:03}"),
        ("photo", "s_{}.jpg", "p_{}.png"),
        ("pid", "5{}", "5{}"),
        ("X", "{}", "{}"),
    ],
)
def test_ids_pair_views_and_splits_however_they_are_spelled(heading, first, second, tmp_path):
    a = table(tmp_path, "a.csv", f"{heading},f", map(first.format, range(12)), np.arange(12) + 0.5)
    b = table(tmp_path, "b.csv", f"{heading},f", map(second.format, ORDER), ORDER + 0.5)
    views = from_views((a, b), None, False)
    assert views.a.tolist() == views.b.tolist() == [[n + 0.5] for n in range(12)]
    sides = np.where(ORDER < 3, "test", "train")
    split = table(tmp_path, "s.csv", f"{heading},split", map(second.format, ORDER), sides)
    assert np.flatnonzero(given_rows(split, views, [])[0]).tolist() == [0, 1, 2]


def test_unrelated_values_of_one_id_column_are_refused(tmp_path):
    a, b = (table(tmp_path, f"{ids}.csv", "id,f", ids, [0.5, 1.5]) for ids in ("pq", "rs"))
    with pytest.raises(InputError, match="share no value of id"):
        read_views((a, b), None)
    b = table(tmp_path, "b.csv", "text_id,f", "rs", [2.5, 3.5])
    assert read_views((a, b), None)[1].values.tolist() == [[2.5], [3.5]]


def test_coded_and_one_hot_copies_of_the_labels_are_set_aside(tmp_path):
    codes = ORDER % 3
    columns = ORDER / 7, np.array(["a", "b", "c"])[codes], 5 - codes, *np.eye(3, dtype=int)[codes].T
    file = table(tmp_path, "a.csv", "f,label,code,is_a,is_b,is_c", *columns)
    assert read_views((file, file), f"{file}:label")[0].names == ["f"]


def test_other_ordinary_labels_and_headers(tmp_path):
    spaced = written(tmp_path, "f label\n0.5 a\n1.5 b\n")
    assert read_labels(f"{spaced}:label", 2).tolist() == ["a", "b"]
    assert checked_labels([[0], [1, 0]], 2, "labels").tolist() == [[True, False], [True, True]]
    assert read_features(written(tmp_path, "400,410,420\n.1,.2,.3\n.4,.5,.6\n")).shape == (2, 3)
    with pytest.raises(InputError, match="no label for row 2"):
        read_labels(written(tmp_path, "label\na\nNA\nb\n"), 3)


@pytest.mark.parametrize(
    ("folders", "splits"),
    [
        (["Shoes Test", "train"], ["test", "train"]),
        (["ShoeTest", "ShoeTrain", "val"], ["test", "train", "validation"]),
        (["beaker", "test tube"], [None, None]),
    ],
)
def test_a_folder_beside_another_split_is_one_too(folders, splits, tmp_path):
    for number, folder in enumerate(folders):
        for kind in ("sketches", "photos"):
            (tmp_path / folder / kind).mkdir(parents=True)
            (tmp_path / folder / kind / f"{number}.png").touch()
    assert [pair.split for pair in read_pairs(tmp_path)] == splits
