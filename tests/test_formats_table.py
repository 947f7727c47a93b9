import attrs
from docs.tools.formats_table import PAGE, built_in, render


def test_the_table_is_fresh():
    assert PAGE.read_text("utf-8") == render(built_in()), "run: python docs/tools/formats_table.py"


def test_the_table_follows_the_adapters():
    info = next(info for info in built_in() if info.name == "ragas")
    page = render([attrs.evolve(info, holds=("system", "call-ids"))])
    assert "| `ragas` | ✓ |  |  |  | ✓ |  |  |  |\n" in page
