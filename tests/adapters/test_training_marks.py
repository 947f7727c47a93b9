"""A bad label, a weight and a rejected answer arrive, or their loss is `content`."""

import json

import pytest

import dragoman
from dragoman_adapters.common.training import split_answer, weight_of, with_answer

ASKED = {"role": "user", "content": "Count bin 1."}
ANSWER = {"role": "assistant", "content": "Seven."}
MARKED = {
    '"label": false': {"messages": [ASKED, ANSWER], "label": False},
    '"weight": 0': {"messages": [ASKED, {**ANSWER, "weight": 0}, ASKED, ANSWER]},
    "Many.": {"messages": [ASKED, ANSWER], "rejected": "Many."},
}
TARGETS = [(info.name, shape) for info in dragoman.describe() for shape in info.shapes]


@pytest.mark.parametrize(("target", "shape"), TARGETS)
def test_no_shape_loses_a_mark_quietly(target, shape):
    for mark, record in MARKED.items():
        stored = dragoman.convert(record, to="dragoman").data
        try:
            result = dragoman.convert(stored, to=target, shape=shape)
        except dragoman.InvalidInputError:
            assert shape in ("training", "preference")
            continue
        lost = [notice.value for notice in result.notices if notice.kind == "content"]
        found = json.dumps([result.data, lost]).replace('\\"', '"')
        assert mark in found or '"weight": 0' in found


def test_the_usual_weight_is_a_detail():
    result = dragoman.convert([ASKED, {**ANSWER, "weight": 1}], to="anthropic")
    assert [notice.kind for notice in result.notices] == ["detail"]


@pytest.mark.parametrize("mark", [{"weight": 0}, {"loss": False}, {"loss_weight": 0.0}])
def test_a_weight_has_several_spellings(mark):
    assert weight_of(dragoman.read([ASKED, ANSWER | mark]).messages[1]) == 0


def test_an_answer_of_several_turns_is_cut_where_it_was_joined():
    prompt, answer = [dragoman.HumanMessage("?")], [dragoman.AIMessage(text) for text in "ab"]
    stored = dragoman.write(dragoman.Conversation(with_answer(prompt, answer)), to="dragoman")
    assert split_answer(list(dragoman.read(stored.data).messages)) == (prompt, answer)


@pytest.mark.parametrize("cell", ["FALSE", "0", "0.0", " false"])
def test_a_spreadsheets_bad_label_is_not_taught(cell, tmp_path):
    (tmp_path / "set.csv").write_text(f"prompt,completion,label\nBolts?,Go away.,{cell}\n")
    (read,) = dragoman.read_file(tmp_path / "set.csv")
    with pytest.raises(dragoman.InvalidInputError, match="marks this answer as bad"):
        dragoman.write(read, to="gemini", shape="training")


@pytest.mark.parametrize(
    "text",
    [
        "Prompt,Completion,Label\nBolts?,Go away.,FALSE\n",
        "prompt,completion,weight\nBolts?,Go away.,0\n",
        "chat_id,role,content,Weight\n1,user,Bolts?,\n1,assistant,Go away.,0.0\n",
        "chat_id,role,text,label\n1,user,Bolts?,False\n1,assistant,Go away.,False\n",
        "chat_id,role,content,label\n1,user,Bolts?,\n1,assistant,Go away.,FALSE\n",
    ],
)
def test_a_mark_in_any_column_of_a_table_is_not_taught(text, tmp_path):
    (tmp_path / "set.csv").write_text(text)
    (read,) = dragoman.read_file(tmp_path / "set.csv")
    with pytest.raises(dragoman.InvalidInputError, match="would teach it"):
        dragoman.write(read, to="gemini", shape="training")
