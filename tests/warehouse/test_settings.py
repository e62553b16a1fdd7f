import pytest

from warehouse.errors import InputError
from warehouse.settings import parse_settings


@pytest.mark.parametrize(
    ("text", "nearest"),
    [
        ("[embedding]", "embeddings"),
        ("[serve]\nprot = 1", "port"),
        ("[sources.a]\nkind = 'repo'\nlocation = '.'\nbrnach = 'x'", "branch"),
    ],
)
def test_an_unknown_key_gets_the_nearest_known_one(text, nearest):
    with pytest.raises(InputError, match=f"did you mean `{nearest}`"):
        parse_settings(text)
