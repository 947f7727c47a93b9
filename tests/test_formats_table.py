import attrs
from docs.tools.formats_table import PAGE, built_in, render


def test_the_table_is_fresh():
    assert PAGE.read_text("utf-8") == render(built_in()), "run: python docs/tools/formats_table.py"


def test_the_table_follows_the_adapters():
    info = next(info for info in built_in() if info.name == "ragas")
    page = render([attrs.evolve(info, holds=("system", "call-ids"))])
    assert "| system, call-ids |\n" in page
    assert "## Evaluators" in page
    assert "## Providers" not in page


def test_a_format_of_no_known_kind_is_listed():
    page = render([attrs.evolve(built_in()[0], name="acme")])
    assert "| `acme` |" in page.partition("## Others")[2]
