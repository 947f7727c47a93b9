"""Tables as people save and hold them."""

import csv
import io
import json
import tracemalloc

import pytest
import zstandard

import dragoman
from dragoman import DragomanError, InvalidInputError, LimitError


def said(role, content, **columns):
    return {**columns, "role": role, "content": content}


CHATS = [[said("user", f"I am {x}, 東京."), said("assistant", f'"Hello",\n{x}.')] for x in "AB"]
RIGHT = [[(m["role"], m["content"]) for m in chat] for chat in CHATS]
RECORDS = [{"id": x, "messages": chat} for x, chat in zip("ab", CHATS, strict=True)]
ROWS = [{"conversation_id": r["id"], **r["messages"][n]} for n in (0, 1) for r in RECORDS]


def turns(conversations):
    return [[(m.role, m.text) for m in each.messages] for each in conversations]


def as_csv(rows, spell=json.dumps, header=None, **dialect):
    writer = csv.writer(out := io.StringIO(), **dialect)
    writer.writerow(header or rows[0])
    writer.writerows([v if type(v) is str else spell(v) for v in row.values()] for row in rows)
    return out.getvalue()


def as_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


@pytest.fixture
def read(tmp_path):
    def read(content, name="in", **options):
        (tmp_path / name).write_bytes(content if type(content) is bytes else content.encode())
        return list(dragoman.read_file(tmp_path / name, **options))

    return read


FORMS = {
    "plain": as_csv,
    "repr": lambda rows: as_csv(rows, repr),
    "semicolons": lambda rows: "sep=;\n" + as_csv(rows, delimiter=";"),
    "tabs in utf-16": lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
    "bars": lambda rows: as_csv(rows, delimiter="|", lineterminator="\r", quoting=csv.QUOTE_ALL),
    "title": lambda rows: "\ufeffSupport chats,,\nMay 2026\n\n" + as_csv(rows) + ",,\n\n",
    "header case": lambda rows: as_csv(rows, header=[k.replace("_", " ").title() for k in rows[0]]),
    "zstandard": lambda rows: b"".join(zstandard.compress(as_lines([r]).encode()) for r in rows),
    "spaces": lambda rows: as_csv(rows, delimiter="|").replace("|", "| "),
    "fence": lambda rows: f"```csv\n{as_csv(rows)}```\n",
    "lines": as_lines,
}


@pytest.mark.parametrize("rows", [RECORDS, ROWS], ids=["records", "rows"])
class TestEachForm:
    @pytest.mark.parametrize("form", FORMS)
    def test_a_saved_table(self, read, rows, form):
        assert turns(read(FORMS[form](rows))) == RIGHT

    @pytest.mark.parametrize("orient", ["records", "columns", "index", "split", "table", "csv"])
    @pytest.mark.parametrize("start", [0, 5])
    def test_what_pandas_saves(self, read, rows, orient, start):
        import pandas

        frame = pandas.DataFrame(rows, index=range(start, start + len(rows)))
        text = frame.to_csv() if orient == "csv" else frame.to_json(orient=orient)
        assert turns(read(text)) == RIGHT

    @pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow", "datasets", "duckdb"])
    def test_a_live_frame(self, rows, library):
        import pyarrow

        module, table = __import__(library), pyarrow.Table.from_pylist(rows)
        frame = {
            "pandas": table.to_pandas,
            "polars": lambda: module.DataFrame(rows),
            "pyarrow": lambda: table,
            "datasets": lambda: module.Dataset.from_list(rows),
            "duckdb": lambda: module.from_arrow(table),
        }[library]()
        assert turns(dragoman.read_all(frame)) == RIGHT


def test_pandas_values_and_its_csv_of_arrays(read):
    import pyarrow

    frame = pyarrow.Table.from_pylist(RECORDS).to_pandas()
    assert turns(read(frame.to_json(orient="values"))) == turns(read(frame.to_csv())) == RIGHT


def test_an_index_that_names_conversations_is_kept():
    found = list(dragoman.read_all({"messages": {"ann": CHATS[0], "bo": CHATS[1]}}))
    assert (turns(found), [c.metadata["index"] for c in found]) == (RIGHT, ["ann", "bo"])


def test_arrows_padding_is_no_argument():
    import pyarrow

    calls = [{"name": "f", "args": {"a": 1}}, {"name": "g", "args": {"b": 2}}]
    turn = {"type": "ai", "content": "", "tool_calls": calls}
    (message,) = dragoman.read(pyarrow.Table.from_pylist([{"chat": [turn]}])).messages
    assert [call.arguments for call in message.tool_calls] == [{"a": 1}, {"b": 2}]


def test_a_dict_of_conversations_gives_their_ids():
    found = list(dragoman.read_all({"c1": CHATS[0], "c2": CHATS[1]}))
    assert (turns(found), [c.metadata for c in found]) == (RIGHT, [{"id": "c1"}, {"id": "c2"}])


@pytest.mark.parametrize(
    "rows",
    [
        ROWS,
        [
            {"session_id": row["conversation_id"], "message": CHATS[n % 2][n // 2]}
            for n, row in enumerate(ROWS)
        ],
        [said(r["role"], r["content"], user_id=r["conversation_id"]) for r in ROWS],
        [said(r["role"], r["content"], user_id=r["conversation_id"], thread_id=1) for r in ROWS],
        [ROWS[n] | {"position": n // 2} for n in (2, 3, 0, 1)],
    ],
    ids=["ids", "wrapped", "users", "users with one thread id", "positions"],
)
def test_interleaved_rows_are_grouped(read, rows):
    assert turns(read(as_lines(rows))) == turns(dragoman.read_all(rows)) == RIGHT


def test_a_group_has_its_id_and_its_first_line(read):
    found = [(c.metadata, c.location.line) for c in read(as_lines(ROWS))]
    assert found == [({"conversation_id": "a"}, 1), ({"conversation_id": "b"}, 2)]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (as_lines([*ROWS, said("user", "Whose?")]), "in", "in:5: this row has no conversation id"),
        (
            as_lines([*(said("user", "q", user_id=n) for n in (1, 2)), said("assistant", "a")]),
            "in",
            "in:3: several users wait",
        ),
        ("role,content\nuser,a\nuser,b,c\n", "in", "in:3: this row has 3 cells"),
        ('role,content\nuser,"a\nuser,b\n', "in", "in:2: this row's quotes"),
        ("role,content\nuser,é\n".encode("cp1252"), "in", "in:2: .*isn't UTF-8"),
        ("role,text,text\nuser,a,b\n", "in.csv", "two columns are named 'text'"),
        ("id,messages\n1,[{'role': 'us\n", "in", "in:2: messages: this is neither JSON nor"),
        ("id,messages\n1,[{'a': print(1)}]\n", "in", "neither JSON nor a Python literal"),
        (f"12:00:01,5 INFO {as_lines(RECORDS)}", "in", "'12:00:01,5 INFO ' stands before it"),
        (b"PK\x03\x04", "in.xlsx", "save its sheet as CSV"),
        (zstandard.compress(as_lines(RECORDS).encode())[:-3], "in", "cut off"),
    ],
)
def test_what_cant_be_read_names_its_cause(read, content, name, message):
    with pytest.raises(DragomanError, match=message):
        read(content, name)


def test_a_row_in_memory_without_an_id_is_refused():
    with pytest.raises(InvalidInputError, match=r"\[4\]: this row has no conversation id"):
        dragoman.read_all([*ROWS, said("user", "Whose?")])


def test_a_long_cell_is_read_within_the_limit(read):
    text = as_csv([said("user", "x" * 200_000)])
    assert len(read(text)[0].messages[0].text) == 200_000
    with pytest.raises(LimitError, match="in:2"):
        read(text, max_bytes=1000)


def test_a_folders_table_is_read_only_if_it_holds_turns(tmp_path):
    (tmp_path / "chats.csv").write_text(as_csv(ROWS), "utf-8", newline="")
    (tmp_path / "scores.csv").write_text("id,score\na,1\n")
    assert turns(dragoman.read_file(tmp_path)) == RIGHT


@pytest.mark.parametrize("spell", [as_csv, as_lines])
@pytest.mark.parametrize("is_whole", [True, False])
def test_memory_doesnt_grow_with_the_file(tmp_path, spell, is_whole):
    def peak(count):
        chat = [said("user", "x" * 5000), said("assistant", "y" * 5000)]
        rows = [{"thread_id": str(n), **message} for n in range(count) for message in chat]
        records = [{"id": str(n), "messages": chat} for n in range(count)]
        (tmp_path / "in").write_text(spell(records if is_whole else rows))
        tracemalloc.start()
        try:
            assert sum(1 for _ in dragoman.read_file(tmp_path / "in")) == count
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(2)  # Imports the adapters.
    assert peak(1000) < peak(100) + 1_000_000  # The file is 9 MB larger.


def texts(conversations):
    return ["".join(message.text for message in each.messages) for each in conversations]


def row(role, text, **columns):
    return {"role": role, "content": text, **columns}


@pytest.mark.parametrize("key", ["ConversationID", "SESSION_ID", "sessionID", "Thread Id"])
def test_an_id_in_any_spelling_keeps_conversations_apart(key):
    given = [("user", "a", 1), ("user", "x", 2), ("assistant", "b", 1.0)]
    found = list(dragoman.read_all([row(role, text, **{key: id}) for role, text, id in given]))
    assert texts(found) == ["ab", "x"]
    assert found[0].metadata == {key: 1}
    written = dragoman.write(found[0], to="openai-chat", shape="messages").data
    assert written == [row("user", "a"), row("assistant", "b")]


@pytest.mark.parametrize("order", ["dcba", "cdab", "bcad", "abcd"])
@pytest.mark.parametrize(
    ("key", "values"),
    [
        ("Turn", ["9", "9", "10", "10"]),
        ("message_index", [0, 1, 2, 3]),
        ("created_at", [f"2025-01-01 10:00:0{second}" for second in range(4)]),
    ],
)
def test_rows_are_ordered_by_turn_or_time(key, values, order):
    turns = zip(["user", "assistant"] * 2, "abcd", values, strict=True)
    given = {text: row(role, text, chat_id=1, **{key: value}) for role, text, value in turns}
    assert texts(dragoman.read_all([given[text] for text in order])) == ["abcd"]


def test_a_slow_clock_puts_no_answer_before_its_prompt():
    given = [row("user", "a", chat_id=1, time=10.5), row("assistant", "b", chat_id=1, time=10)]
    assert texts(dragoman.read_all(given)) == ["ab"]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Instruction,Input,Output,History\nc,,d,\"[['a', 'b']]\"\n", "abcd"),
        ('prompt,chosen,rejected\na,"{""n"": 1}",[2]\n', 'a{"n": 1}'),
    ],
)
def test_a_training_set_as_csv(text, said, tmp_path):
    (tmp_path / "set.csv").write_text(text)
    assert texts(dragoman.read_file(tmp_path / "set.csv")) == [said]


def test_an_empty_cell_is_no_key_of_a_message():
    given = [row("user", text, chat_id=text, tool_calls=None) for text in "ab"]
    first = next(dragoman.read_all(given))
    assert dragoman.write(first, to="openai-chat", shape="messages").data == [row("user", "a")]
