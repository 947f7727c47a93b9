import bz2
import gzip
import json
import lzma
import subprocess
import sys

import pytest
from tests.support.command import DRAGOMAN, chat, dragoman, lines, parsed, write_runs

import dragoman as library

RUN = lines(chat())


def test_version_from_both_entry_points():
    module = subprocess.run([sys.executable, "-m", "dragoman", "--version"], capture_output=True)
    assert (
        module.stdout.decode() == dragoman("--version").out == f"dragoman {library.__version__}\n"
    )


def test_data_goes_to_stdout_and_notices_are_summed_up_on_stderr():
    done = dragoman("convert", "-", "--to", "ragas", "--shape", "sample", stdin=RUN * 2)
    assert parsed(done.stdout) == [library.convert(chat(), to="ragas", shape="sample").data] * 2
    assert done.err.split() == "2 records read: 2 converted, 0 skipped 2 detail id-dropped".split()
    assert "東京" in done.out
    assert dragoman("convert", "--to", "ragas", "-q", stdin=RUN).err == ""


def test_options_reach_the_adapter():
    done = dragoman("convert", "--to", "ragas", "--option", "metadata=true", stdin=RUN)
    assert json.loads(done.out)[2]["metadata"]["tool_call_id"] == "c1"


@pytest.mark.parametrize("spelt", ["1.0", '"1.0"'])
def test_an_option_that_takes_text_takes_what_looks_like_a_number(spelt):
    done = dragoman("convert", "--to", "atif", "--option", f"version={spelt}", stdin=RUN)
    assert json.loads(done.out)["agent"]["version"] == "1.0"


@pytest.mark.parametrize(("suffix", "module"), [(".gz", gzip), (".bz2", bz2), (".xz", lzma)])
def test_the_output_is_compressed_as_its_name_says(suffix, module, tmp_path):
    out = tmp_path / f"out.jsonl{suffix}"
    dragoman("convert", "--to", "ragas", "-o", out, stdin=RUN)
    assert parsed(module.decompress(out.read_bytes())) == [library.convert(chat(), "ragas").data]


def test_json_is_not_written_under_a_binary_file_s_name(tmp_path):
    done = dragoman("convert", "--to", "ragas", "-o", tmp_path / "out.parquet", stdin=RUN)
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "writes no .parquet files" in done.err


def test_fail_on_and_allow():
    arguments = "convert", "--to", "ragas", "--fail-on", "content,detail"
    done = dragoman(*arguments, stdin=RUN)
    assert (done.returncode, done.out) == (1, "")
    assert done.err.startswith("dragoman: <stdin>:1: detail id-dropped at messages[1].parts[0]")
    assert dragoman(*arguments, "--allow", "id-dropped", stdin=RUN).returncode == 0


@pytest.mark.parametrize(
    "arguments",
    [
        "convert",
        "convert --to raggas",
        "convert --to ragas --from nope",
        "convert --to ragas --shape nope",
        "convert --to ragas --option nope=1",
        "convert --to ragas --fail-on nope",
        "convert --to ragas --jobs 0",
        "convert --to ragas --rejects r",
        "convert --to ragas -o same --report same",
    ],
)
def test_a_wrong_call_exits_with_2(arguments, tmp_path):
    done = dragoman(*arguments.split(), stdin=RUN, cwd=tmp_path)
    assert (done.returncode, done.out, list(tmp_path.iterdir())) == (2, "", [])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "in.jsonl: No such file"),
        (b"\n", "the input is empty"),
        (RUN + b'[{"role": "user", "content": 7}]', "in.jsonl:2: [0].content: expected a string"),
        (b'[{"role": "user", "content": "a", "tool_calls\\u001b[2J\\n": 1}, 7]', "in.jsonl:1: [1]"),
    ],
    ids=range(4),
)
def test_bad_input_is_one_line_and_harms_no_file(content, words, tmp_path):
    if content:
        (tmp_path / "in.jsonl").write_bytes(content)
    (tmp_path / "out").write_text("old")
    before = set(tmp_path.iterdir())
    done = dragoman("convert", "in.jsonl", "--to", "ragas", "-o", "out", cwd=tmp_path)
    assert (done.returncode, done.err.count("\n")) == (1, 1)
    assert words in done.err
    assert ((tmp_path / "out").read_text(), set(tmp_path.iterdir())) == ("old", before)


def test_output_keeps_a_link_and_the_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    dragoman("convert", "--to", "openai-chat", "--shape", "messages", "-o", link, stdin=RUN)
    assert link.is_symlink()
    assert (parsed(real.read_bytes()), real.stat().st_mode & 0o777) == ([chat()], 0o600)


def test_output_may_be_compressed_or_a_device(tmp_path):
    dragoman("convert", "--to", "ragas", "-o", tmp_path / "out.jsonl.gz", stdin=RUN)
    plain = dragoman("convert", "--to", "ragas", "-o", "/dev/stdout", stdin=RUN).stdout
    assert gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()) == plain != b""


def test_a_folder_gets_a_file_for_each_input(tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    write_runs(tmp_path / "in" / "a.json", 1)
    write_runs(tmp_path / "in" / "deep" / "a.json", 2)
    dragoman("convert", "in/**/*.json", "--to", "ragas", "-o", "out/", cwd=tmp_path)
    files = (tmp_path / "out").rglob("*.*")
    found = {str(path.relative_to(tmp_path)): len(parsed(path.read_bytes())) for path in files}
    assert found == {"out/a.jsonl": 1, "out/deep/a.jsonl": 2}


def test_a_file_converted_onto_itself_loses_nothing(tmp_path):
    path = write_runs(tmp_path / "runs.jsonl", 50)
    dragoman("convert", path, "--to", "dragoman", "-o", path)
    assert list(tmp_path.iterdir()) == [path]
    stored = path.read_bytes()
    done = dragoman("convert", path, "--to", "ragas", "-o", path)
    assert parsed(path.read_bytes()) == [
        library.convert(chat(n), to="ragas").data for n in range(50)
    ]
    assert (tmp_path / "runs.jsonl.orig").read_bytes() == stored
    assert "runs.jsonl.orig" in done.err


def in_shell(line, folder):
    line = line.replace("dragoman", DRAGOMAN)
    done = subprocess.run(line, shell=True, cwd=folder, capture_output=True, text=True)
    assert "Traceback" not in done.stderr
    return done


@pytest.mark.parametrize("flags", ["-o /dev/stdout >>", "-o out --report /dev/stderr 2>>"])
def test_a_standard_stream_given_by_name_is_written_not_replaced(flags, tmp_path):
    (tmp_path / "run").write_bytes(RUN)
    (tmp_path / "log").write_text("earlier\n")
    in_shell(f"dragoman convert run --to ragas -q {flags} log", tmp_path)
    earlier, added = (tmp_path / "log").read_text().splitlines()
    assert earlier == "earlier"
    assert json.loads(added)


@pytest.mark.parametrize(("rest", "said"), [("<&-", "input is empty"), ("run >&-", "descriptor")])
def test_a_closed_standard_stream(rest, said, tmp_path):
    (tmp_path / "run").write_bytes(RUN)
    done = in_shell(f"dragoman convert --to ragas {rest}", tmp_path)
    assert (done.returncode, said in done.stderr) == (1, True)


def test_a_wrong_option_is_no_bad_record():
    flags = "--to openai-chat --option reasoning=true --on-error skip".split()
    done = dragoman("convert", *flags, stdin=RUN)
    assert (done.returncode, "skipped" in done.err) == (2, False)


def test_detect_gives_the_candidates_and_why():
    swarm = lines([{"role": "assistant", "content": "Hi.", "sender": "Clerk"}])
    assert dragoman("detect", stdin=swarm).out.splitlines()[:2] == [
        "<stdin>:1: swarm",
        "  0.80  swarm: sender on its messages",
    ]
    listed = parsed(dragoman("detect", "--json", stdin=RUN + swarm).stdout)
    assert [(entry["line"], entry["format"]) for entry in listed] == [
        (1, "openai-chat"),
        (2, "swarm"),
    ]


def test_check_says_why_and_where():
    assert dragoman("check", stdin=RUN).returncode == 0
    done = dragoman("check", stdin=RUN + lines(chat()[:2]))
    assert done.returncode == 1
    assert done.out.startswith(
        "<stdin>:2: messages[1].parts[0]: the call 'c1' to 'count' has no result"
    )
    (fault,) = parsed(dragoman("check", "--json", stdin=lines(chat()[:2])).stdout)
    assert fault["code"] == "unanswered-call"


def test_formats_lists_packages_shapes_and_abilities():
    listed = {info["name"]: info for info in json.loads(dragoman("formats", "--json").out)}
    assert list(listed) == library.formats()
    assert (listed["ragas"]["package"], listed["ragas"]["shapes"]) == (
        "dragoman",
        ["messages", "sample", "single-turn"],
    )
    assert [line.split()[0] for line in dragoman("formats").out.splitlines()] == list(listed)
    details = dragoman("formats", "ragas").out
    assert "shapes:  messages, sample, single-turn\n  holds:   text, tool-calls\n" in details


def test_an_error_points_to_the_list_of_formats():
    misspelt, unknown = dragoman("formats", "ragaz"), dragoman("detect", stdin=b'{"a": 1}')
    assert (misspelt.returncode, "Did you mean 'ragas'" in misspelt.err) == (2, True)
    for done in (misspelt, unknown):
        assert "`dragoman formats` lists" in done.err and "bedrock" not in done.err


def test_the_summary_names_the_commonest_keys_that_were_dropped(tmp_path):
    tool = {"type": "function", "function": {"name": "count", "strict": True}}
    runs = [{"messages": chat(), f"c{n}": n, "reward": 1} for n in range(7)]
    request = {"messages": [{"role": "user", "content": "Hi", "mood": 3}], "temperature": 0}
    for report in ((), ("--report", tmp_path / "report")):
        stdin = lines(*runs, request | {"tools": [tool]})
        said = dragoman(
            "convert", "--to", "sharegpt", "--from", "openai-chat", *report, stdin=stdin
        ).err
        assert "extras-dropped: mood\n" in said
        assert "setting-dropped: strict, temperature\n" in said
        said = dragoman("convert", "--to", "ragas", *report, stdin=stdin).err
        assert "metadata-dropped: reward, c0, c1, c2, c3, ...\n" in said


def test_a_second_run_does_not_read_the_first_one_s_output(tmp_path):
    write_runs(tmp_path / "a.json", 1)
    for _ in range(2):
        dragoman("convert", tmp_path, "--to", "ragas", "-o", tmp_path / "out.jsonl")
        assert len(parsed((tmp_path / "out.jsonl").read_bytes())) == 1


def test_an_input_that_is_all_bad_leaves_its_old_output(tmp_path):
    write_runs(tmp_path / "a.json", 1)
    (tmp_path / "b.json").write_text("oops")
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "b.jsonl").write_text("old")
    dragoman("convert", "*.json", "--to", "ragas", "-o", "out", "--on-error", "skip", cwd=tmp_path)
    assert (tmp_path / "out" / "b.jsonl").read_text() == "old"


def test_kept_columns_may_be_settings_but_must_exist():
    record = lines({"messages": chat(), "model": "m"})
    assert (
        json.loads(dragoman("convert", "--to", "ragas", "--keep", "model", stdin=record).out)[
            "model"
        ]
        == "m"
    )
    assert (
        "no column 'idd'" in dragoman("convert", "--to", "ragas", "--keep", "idd", stdin=record).err
    )


def test_the_report_names_an_array_s_item(tmp_path):
    dragoman("convert", "--to", "ragas", "--report", tmp_path / "r", stdin=lines([chat(), chat()]))
    assert [entry["item"] for entry in parsed((tmp_path / "r").read_bytes())] == [0, 1]
