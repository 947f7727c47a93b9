"""Logs, and the files and folders that adapters claim."""

import json

import pytest
from tests.support import command
from tests.support.agent_logs import claude, claude_run, codes, said, text
from tests.support.command import lines, parsed

import dragoman
from dragoman.toolkit import Claim, Document


def sub_agent(session, agent):
    marks = {"isSidechain": True, "agentId": agent, "session": session}
    return lines(
        claude("user", "Look.", f"{agent}-x", None, **marks),
        claude("assistant", [text("Seen.")], f"{agent}-y", f"{agent}-x", **marks),
    )


@pytest.fixture
def projects(tmp_path):
    files = {
        "s1.jsonl": lines(*claude_run("s1")),
        "s1/subagents/agent-below.jsonl": sub_agent("s1", "below"),
        "s1/subagents/agent-below.meta.json": b'{"agentType": "Explore"}',
        "s1/tool-results/toolu_1.json": b'[{"rows": 3}]',
        "s2.jsonl": lines(*claude_run("s2")) + b'{"type": "assis',
        "agent-beside.jsonl": sub_agent("s2", "beside"),
        "agent-orphan.jsonl": sub_agent("s0", "orphan"),
        "s3.jsonl": lines({"type": "summary", "summary": "Files", "leafUuid": "s1-d"}),
        "sessions-index.json": b'{"version": 1, "entries": []}',
    }
    for name, content in files.items():
        path = tmp_path / "projects" / "shop" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return tmp_path / "projects"


def names(runs):
    return [(run.metadata.get("session_id"), run.metadata.get("agent")) for run in runs]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_folder_of_logs_has_each_sub_agent_once(projects, jobs):
    done = command.dragoman("convert", projects, "--to", "dragoman", "--jobs", jobs)
    assert done.returncode == 0, done.err
    assert names(map(dragoman.read, parsed(done.stdout))) == [
        ("s0", "orphan"),
        *[("s1", None), ("s1", "below"), ("s2", None), ("s2", "beside")],
        (None, None),
    ]


def test_a_pattern_has_each_sub_agent_once(projects):
    done = command.dragoman("convert", projects / "**" / "*.jsonl", "--to", "dragoman")
    assert len(parsed(done.stdout)) == 6


def test_a_claimed_file_is_not_written_over(projects):
    agent = projects / "shop" / "agent-beside.jsonl"
    done = command.dragoman("convert", agent.with_name("s2.jsonl"), "--to", "atif", "-o", agent)
    assert "would overwrite" in done.err
    assert agent.read_bytes() == sub_agent("s2", "beside")


def test_a_log_on_standard_input():
    done = command.dragoman("convert", "--to", "dragoman", stdin=lines(*claude_run())[:-9])
    assert [len(dragoman.read(run).messages) for run in parsed(done.stdout)] == [3]


def test_a_log_cut_inside_a_character(tmp_path):
    raw = lines(*claude_run(), claude("user", "東京", "e", "s1-d"))
    (tmp_path / "log").write_bytes(raw[: raw.index("京".encode()) + 1])
    (run,) = dragoman.read_file(tmp_path / "log")
    assert (len(run.messages), codes(run)) == (4, ["stream-cut-off"])


def test_the_size_limit_counts_claimed_files(projects):
    log = projects / "shop" / "s1.jsonl"
    with pytest.raises(dragoman.LimitError):
        list(dragoman.read_file(log, max_bytes=log.stat().st_size + 1))


def read_notes(data, context):
    notes = [dragoman.HumanMessage(note.need("note", str)) for note in context.each(data)]
    return dragoman.Conversation(notes)


class Diary(dragoman.Adapter):
    name = "diary"
    documents = (Document("notes", read_notes, keys=["note"]),)
    suffixes = (".diary",)

    def claim(self, path):
        return Claim(sorted(path.glob("day-*.json")), [path / "cover.json"])


def test_an_adapter_claims_a_folder_and_a_suffix(tmp_path):
    (tmp_path / "march").mkdir()
    for name in ("march/day-1.json", "march/day-2.json", "march/cover.json", "one.diary"):
        (tmp_path / name).write_text(json.dumps({"note": name}, indent=2))
    registry = dragoman.Registry()
    registry.register(Diary())
    assert [said(run) for run in registry.read_file(tmp_path)] == [
        [("user", "march/day-1.json"), ("user", "march/day-2.json")],
        [("user", "one.diary")],
    ]
    (tmp_path / "march/day-2.json").write_text('\n{"note": 2}')
    with pytest.raises(dragoman.InvalidInputError, match=r"day-2\.json.*2.*note"):
        list(registry.read_file(tmp_path))


def test_a_cluster_reads_each_log_whole(projects):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as one:
        done = command.dragoman(
            "convert", projects, "--to", "dragoman", "--scheduler", one.scheduler_address
        )
    assert done.stdout == command.dragoman("convert", projects, "--to", "dragoman").stdout != b""
