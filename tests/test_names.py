"""A name has one meaning."""

import ast
from collections import Counter

from support import ROOT


def test_no_two_classes_share_a_name():
    names = Counter(
        node.name
        for path in (ROOT / "src").rglob("*.py")
        for node in ast.parse(path.read_text()).body
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_")
    )
    assert [name for name, count in names.items() if count > 1] == []
