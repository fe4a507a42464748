import bz2
import csv
import gzip
import io
import itertools
import json
import lzma
import unicodedata
from pathlib import Path

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import czbench
from czbench import InputError
from czbench.data import limits, streams
from support import stored, write_files, zipped

ROWS = [
    ("Šťastný kůň, ale; drahý", "dobrý"),
    ('Řekl "ne"\na odešel', "špatný"),
    ("null", "dobrý"),
    ("NA", "špatný"),
    ("být", "dobrý"),
    ("byt", "špatný"),
]
OBJECTS = [{"text": text, "label": label} for text, label in ROWS]
JSON_LINES = "\n".join(json.dumps(one, ensure_ascii=False) for one in OBJECTS)


def table(rows=ROWS, header=("text", "label"), **dialect):
    csv.writer(text := io.StringIO(), **{"lineterminator": "\n"} | dialect).writerows(
        [header, *rows]
    )
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(content := io.BytesIO())
    return content.getvalue()


def load(content, name="data.csv", options=""):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return czbench.load_corpus(name + options)


def read(corpus):
    return list(
        zip(corpus.documents.texts, corpus.task.named(corpus.documents.labels), strict=True)
    )


CZECH = table(header=(" Text recenze", "HODNOCENÍ "), delimiter=";", lineterminator="\r\n")
SAVED = {
    "clean.csv": table(),
    "excel.csv": CZECH.encode("cp1250"),
    "bom.csv": CZECH.encode("utf-8-sig"),
    "unicode.txt": table(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "nfd.csv": unicodedata.normalize("NFD", CZECH),
    "title.csv": f"Recenze;\nExport z 1. 2. 2024, vše\n\n{CZECH};\n\n;\n",
    "sep.csv": f"sep=;\n{CZECH}",
    "mac.csv": table().replace("\n", "\r"),
    "windows.csv": table().replace("\n", "\r\n"),
    "quoted.csv": table(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "labels.csv": table([(ROWS[0][0], " DOBRÝ\xa0"), *ROWS[1:]]),
    "index.csv": pd.DataFrame(OBJECTS).to_csv(),
    "joined.csv": table(ROWS[:3]) + "\ufeff" + table(ROWS[3:]),
    "pipes.csv": table(delimiter="|"),
    "a.tsv.gz": gzip.compress(table(delimiter="\t").encode()),
    "a.csv.bz2": bz2.compress(CZECH.encode("cp1250")),
    "a,b.JSONL.XZ": lzma.compress(JSON_LINES.encode()),
    "a.csv.zst": pa.compress(table().encode(), "zstd", asbytes=True),
    "a.zip": zipped({"data.csv": table(), "__MACOSX/._data.csv": "x"}),
    "lines.txt": "\ufeff" + JSON_LINES.replace("\n", "\r\n\r\n"),
    "powershell.jsonl": JSON_LINES.encode("utf-16"),
    "list.json": json.dumps(OBJECTS, indent=1),
    "a.parquet": pd.DataFrame(OBJECTS).to_parquet(),
    "a.parquet.gz": gzip.compress(pd.DataFrame(OBJECTS).to_parquet()),
    "a.xlsx": workbook(Info=[["Autor", "nikdo"]], Data=[["Přehled"], [], ["Text", "Třída"], *ROWS]),
    "misnamed.csv": workbook(Data=[[None, "text", "label"], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_is_saved_it_reads_the_same(name):
    corpus = load(SAVED[name], name)
    assert read(corpus) == ROWS
    assert corpus.essence == load(table()).essence


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text('ač ,;\t"\n|', max_size=8).map("x{}x".format), min_size=2, max_size=6),
    st.sampled_from(",;|"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1250"]),
)
def test_any_text_survives_a_csv_writer(texts, delimiter, encoding):
    rows = [(text, "ab"[at % 2]) for at, text in enumerate(texts)]
    content = table(rows, ("věta", "štítek"), delimiter=delimiter).encode(encoding)
    assert read(load(content)) == rows


def test_facebook_from_czech_excel_and_as_xlsx_scores_as_the_clean_file(facebook):
    rows = read(czbench.load_corpus("facebook"))
    header = "Příspěvek", "Polarita"
    Path("clean.csv").write_text(table(rows), "utf-8")
    excel = table(rows, header, delimiter=";", lineterminator="\r\n")
    Path("excel.csv").write_bytes(excel.encode("utf-8-sig"))
    Path("book.xlsx").write_bytes(workbook(List1=[header, *rows]))
    datasets = ["facebook", "clean.csv", "excel.csv", "book.xlsx"]
    found = czbench.run(datasets=datasets, models="svm", folds=[0], jobs=1).rows
    assert len(found) == 4
    assert len({(row.score, row.fingerprint) for row in found}) == 1


def test_an_encoding_that_shows_late_or_at_a_blocks_edge_is_found(monkeypatch):
    rows = [(f"text {n}", "ab"[n % 2]) for n in range(30)] + [("žluťoučký kůň šel čůrat", "a")] * 9
    for size in range(64, 100, 2):
        monkeypatch.setattr(streams, "_SAMPLE", size)
        assert read(load(table(rows))) == rows
        assert read(load(table([("😊 😍", "a"), *rows]).encode("utf-16")))[1:] == rows
    assert read(load(table(rows).encode("cp1250"))) == rows


def test_the_encoding_can_be_given_and_a_guess_is_told(cli):
    assert read(load(table().encode("iso-8859-2"), options=":encoding=iso-8859-2")) == ROWS
    assert "read as cp1250" in cli("data", "stats", "data.csv").err
    with pytest.raises(InputError, match=r"Line 2 of 'data\.csv' is not in utf-8"):
        czbench.load_corpus("data.csv:encoding=utf-8")


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.jsonl"])
def test_labels_that_look_like_nothing_or_like_numbers_stay_distinct(name):
    rows = [("a", "None"), ("b", "01"), ("c", 1), ("d", "NA")]
    content = {
        "a.csv": table(rows),
        "a.xlsx": workbook(List=[("text", "label"), *rows]),
        "a.jsonl": "\n".join(json.dumps({"text": t, "label": one}) for t, one in rows),
    }
    assert load(content[name], name).task.classes == ("01", "1", "NA", "None")


def test_a_tsv_row_that_starts_with_a_quote_is_one_row():
    rows = [('"začal', "a"), ("mezi", "b"), ('skončil"', "a"), ('"Ano" řekl', "b"), ('"nikdy', "a")]
    assert read(load("\n".join(map("\t".join, [("text", "label"), *rows])), "a.tsv")) == rows


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_a_line_break_in_any_column_of_a_tsv(order):
    rows = [("text", "label", "id"), *((*row, n) for n, row in enumerate(ROWS))]
    header, *rows = ([row[at] for at in order] for row in rows)
    assert read(load(table(rows, header, delimiter="\t"), "a.tsv")) == ROWS


def test_a_row_of_values_is_not_taken_for_the_header():
    rows = "a;zpráva;x\nb;komentář;téma\nc;komentář;téma\n"
    assert len(load(f"text;žánr;sekce\n{rows}", options=":label=žánr").documents) == 3
    with pytest.raises(InputError, match="columns are: co, žánr, sekce"):
        load(f"co;žánr;sekce\n{rows}")


def test_a_column_that_marks_only_test_is_the_split():
    assert load("text,label,sada\na,x,\nb,y,test").parts == [None, "test"]


def test_blank_rows_are_counted_and_a_blank_text_is_used():
    corpus = load("Titul\ntext,label\n,a\nslovo,b\n\n,\nbez štítku,\n")
    assert read(corpus) == [("", "a"), ("slovo", "b")]
    assert corpus.skipped == {"above the header": 1, "empty": 2, "with no label": 1}
    assert list(corpus.rows) == [3, 4]


def test_what_pandas_writes_and_a_record_without_the_texts_key():
    rows = [
        '"text": NaN, "label": 1.0',
        '"text": "a\\ud83d", "label": 1',
        '"text": "b", "label": 2',
    ]
    rows += ['"jiný": "c", "label": 2', '"text": "d", "label": NaN']
    corpus = load("\n".join(f"{{{row}}}" for row in rows), "a.jsonl")
    assert read(corpus) == [("", "1"), ("a\ufffd", "1"), ("b", "2")]
    assert corpus.skipped == {"with no 'text'": 1, "with no label": 1}


def test_several_columns_make_one_text_and_stay_as_fields():
    corpus = load("Titul,Tělo,x,ID\nA,a,1,7\n,b,2,8\n", options=":text=[titul,telo]:label=x")
    assert read(corpus) == [("A\na", "1"), ("b", "2")]
    assert corpus.documents.fields == {"Titul": ["A", ""], "Tělo": ["a", "b"], "id": ["7", "8"]}


def test_a_file_with_no_header_goes_by_numbers():
    assert read(load("a;jedna\nb;dvě", options=":header=0:text=2:label=1"))[0] == ("jedna", "a")


@pytest.mark.parametrize(
    ("cells", "options"),
    [
        (["a", "b", "a|b"], ""),
        (["a", "b", "a, B"], ""),
        (["a;", "b", "a;b;"], ""),
        (["['a']", "['b']", "['a', 'b']"], ""),
        (['["a"]', '["b"]', "['a' 'b']"], ""),
        (["a", "b", "a b"], ":separator=space"),
    ],
)
def test_several_labels_in_a_cell(cells, options):
    corpus = load(table(list(zip("xyz", cells, strict=True))), options=options)
    assert read(corpus) == [("x", ["a"]), ("y", ["b"]), ("z", ["a", "b"])]


def test_lists_and_a_column_per_class_are_multi_label():
    wanted = [("x", []), ("y", ["a", "b"])]
    lines = '{"text": "x", "label": []}\n{"text": "y", "label": ["b", "a"]}'
    assert read(load(lines, "a.jsonl")) == wanted
    assert read(load("text,a,b\nx,0,0\ny,1,ano\nz,,", options=":label=[a,b]")) == wanted


def test_a_comma_inside_a_name_is_no_separator_and_a_doubtful_one_is_asked_about():
    assert load(table([("x", "Věda, technika"), ("y", "Sport")])).task.name == "single-label"
    for cells in ["ano, jistě", "ano, snad"], ["1", "1,5", "5"]:
        content = table([("x", cell) for cell in cells])
        with pytest.raises(InputError, match=r"Line \d of .* one label or several.*separator=none"):
            load(content)
        assert list(load(content, options=":separator=none").task.classes) == cells


MANY = [(f"{'skvělé' if n % 2 else 'hrozné'} číslo {n}", "ba"[n % 2]) for n in range(60)]


def test_a_split_column_is_obeyed_and_overlap_is_shown(cli):
    parts = ["Trénink"] * 40 + ["val"] * 10 + ["TEST"] * 10
    rows = [(*row, part) for row, part in zip(MANY, parts, strict=True)]
    load(table([*rows, (*MANY[0], "test")], ("text", "label", "Sada")))
    ran = cli("run", "-d", "data.csv", "-m", "svm")
    assert "1 of 11 test texts are also in train or dev" in ran.out
    assert stored()[0].test.ids == list(range(50, 61))
    assert czbench.corpus_stats("data.csv:split=none").overlap == 0


def test_a_group_stays_in_one_part():
    rows = [(*row, n // 4) for n, row in enumerate(MANY)]
    split = czbench.make_split(load(table(rows, ("text", "label", "skupina"))))
    assert {*split.test.ids // 4}.isdisjoint([*split.train.ids // 4, *split.dev.ids // 4])


def test_a_folder_of_parts_matches_labels_by_name():
    files = {
        "x_train.csv": table(MANY[:40]),
        "x_test.tsv": table(MANY[41:], ("Text", "Label"), delimiter="\t"),
        "docs/README.txt": "o datech",
    }
    (row,) = czbench.run(datasets=str(write_files("parts", files)), models="svm").rows
    assert (row.score, row.n_test, row.n_train + row.n_dev, row.given_split) == (1, 19, 40, True)


def test_a_training_file_alone_gets_recorded_folds():
    czbench.run(datasets=str(write_files("parts", {"train.csv": table(MANY)})), models="svm")
    assert sorted(at for run in stored() for at in run.test.ids) == list(range(60))
    assert all(run.n_train + len(run.dev.ids) + len(run.test.ids) == 60 for run in stored())


def test_a_folder_per_class_also_in_parts_and_zipped():
    files = {
        "dobré/1.txt": "kůň šel",
        "test/1.txt": "žádný\r\nkůň",
        "dobré/a.pdf": "",
        ".DS_Store": "",
    }
    corpus = czbench.load_corpus(str(write_files("classes", files, "cp1250")))
    assert read(corpus) == [("kůň šel", "dobré"), ("žádný\nkůň", "test")]
    assert sum(corpus.skipped.values()) == 1
    files = {f"{part}/{label}/1.txt": part for part in ("train", "test") for label in "ab"}
    corpus = load(zipped(files), "classes.zip")
    assert corpus.parts == corpus.documents.texts == ["test", "test", "train", "train"]


def test_a_second_file_of_the_same_name_size_and_time_is_read_anew():
    import os

    load(table(MANY))
    first, status = czbench.run(datasets="data.csv", models="svm"), os.stat("data.csv")
    load(table([(text, "ab"[n // 2 % 2]) for n, (text, _) in enumerate(MANY)]))
    os.utime("data.csv", ns=(status.st_atime_ns, status.st_mtime_ns))
    second = czbench.run(datasets="data.csv", models="svm")
    assert os.stat("data.csv").st_size == status.st_size
    assert (second.reused, first.rows[0].score) == (0, 1)
    assert second.rows[0].score < 0.8


@pytest.mark.parametrize(
    ("content", "spec", "message"),
    [
        ("a;b\n1;2", "a.csv", "like the text.*columns are: a, b.*:text="),
        ("text,x\n1,2", "a.csv", "like the label.*columns are: text, x.*:label="),
        ("text,téma,sentiment\n1,2,3", "a.csv", "Any of téma, sentiment.*:label="),
        ("text,text,label\n1,2,3", "a.csv:text=text", "several columns called 'text'"),
        (table(), "a.csv:text=txet", "Did you mean 'text'"),
        (table(), "a.csv:text=label:label=label", "cannot be both"),
        (table(), "a.csv:encoding=kamenicky", "no such encoding"),
        (table() + "a, b,c\n", "a.csv", "Line 9 of 'a.csv' has 3 cells"),
        (table() + '"a,b\nc,d\n', "a.csv", "Line 9 of 'a.csv' opens a quote"),
        ("text,label,split\na,b,train\nc,d,2", "a.csv", "Line 3 .* '2' .*split=none"),
        (table([(f"t{n}", n) for n in range(30)]), "a.csv", "'label' has 30 .* ids"),
        ("\n\n", "a.csv", "is empty"),
        ("text,label\n", "a.csv", "0 usable rows"),
        (b"\x89PNG\0\0\0\r", "a.csv", "is not text"),
        (gzip.compress(table().encode())[:-9], "a.csv.gz", "'a.csv.gz' is damaged or cut short"),
        (SAVED["a.xlsx"][:-99], "a.xlsx", "not a whole workbook"),
        (SAVED["a.parquet"][:-99], "a.parquet", "damaged or cut short"),
        (SAVED["a.xlsx"], "a.xlsx:sheet=data", "Did you mean 'Data'"),
        (workbook(A=[["text", "label"]], B=[["text", "label"]]), "a.xlsx", "A, B.*:sheet="),
        (JSON_LINES + '\n{"text": "cut', "a.jsonl", "Line 7 of 'a.jsonl' is not a record"),
        (JSON_LINES + '\n{"text": "a", "label": ["x"]}', "a.jsonl", "Line 7.*all be lists"),
        (JSON_LINES + '\n{"text": "a", "label": {}}', "a.jsonl", "Line 7.*a label is a name"),
        (JSON_LINES + '\n{"text": {}, "label": 1}', "a.jsonl", "Line 7.*'text' is not a text"),
        (zipped({"a.csv": "", "b.csv": ""}), "a.zip", "must hold files named train.*a.csv, b.csv"),
        (zipped({"train.csv": "", "train - kopie.csv": ""}), "a.zip", "holds train twice"),
        (table([("a", "1,5"), ("b", "2,5")], ("text", "labels")), "a.csv", "one label or several"),
        ("", "a.jsonl", "is empty"),
        (zipped({"train.csv": "", "train.jsonl": ""}), "a.zip", "holds train twice"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) and " " in value else "",
)
def test_the_message_names_the_cause(content, spec, message):
    name, colon, options = spec.partition(":")
    with pytest.raises(InputError, match=message):
        load(content, name, colon + options)


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ("MAX_ROWS", "over 5 rows"),
        ("MAX_BYTES", "takes files of up to"),
        ("MAX_LINE", "over 5 characters"),
        ("MAX_CLASSES", "6 classes or more"),
    ],
)
def test_past_a_limit_it_is_refused(limit, message, monkeypatch):
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(InputError, match=message):
        load(table([(f"text {n}", n % 6) for n in range(30)]))


def test_a_missing_file_is_named(cli):
    assert "'none.xlsx' cannot be read" in cli("data", "stats", "none.xlsx").err


def test_stats_count_conflicts_and_bare_texts():
    load(table([("kůň", "a"), ("Kůň ", "b"), ("kun", "a"), ("pes", "b"), ("123", "a"), *MANY]))
    found = czbench.corpus_stats("data.csv")
    assert (found.repeats, found.conflicts, found.without_diacritics) == (1, 1, 2 / 64)


def test_rows_are_named_as_typed_and_report_needs_no_gold_file():
    load(table(MANY, ("a", "b")), options=":text=a:label=b")
    (row,) = czbench.run(datasets="data.csv:text=a:label=b", models="svm").rows
    assert (row.dataset, row.score) == ("data.csv:label=b:text=a", 1)
    next(Path("results/gold").iterdir()).unlink()
    assert czbench.load_results() == [row]
