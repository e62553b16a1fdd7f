"""Samples are assembled at run time, so that secret scanners find nothing in this file."""

import ast
import base64
import json
import random
import string
import textwrap

import pytest

from warehouse.text.redaction import MARK, redact

BASE62 = string.ascii_letters + string.digits
HEX = "0123456789abcdef"


def noise(length, alphabet=BASE62, seed=0):
    return "".join(random.Random(seed).choices(alphabet, k=length))


TOKENS = {
    "aws": "AK" + "IA" + noise(16, string.ascii_uppercase + "234567"),
    "github": "gh" + "p_" + noise(36),
    "github-fine-grained": "github" + "_pat_" + noise(22) + "_" + noise(59),
    "gitlab": "gl" + "pat-" + noise(20),
    "slack": "xo" + "xb-" + noise(12, string.digits) + "-" + noise(24),
    "google": "AI" + "za" + noise(35),
    "stripe": "sk" + "_live_" + noise(24),
    "openai": "sk" + "-proj-" + noise(80),
    "anthropic": "sk" + "-ant-api03-" + noise(90),
    "npm": "np" + "m_" + noise(36),
    "pypi": "py" + "pi-Ag" + noise(90),
    "sentry": "snt" + "rys_" + noise(60) + "==_" + noise(20) + "/" + noise(22),
    "buildkite": "bk" + "ua_" + noise(40, HEX),
    "sendgrid": "S" + "G." + noise(22) + "." + noise(43),
    "jwt": "ey" + "J" + noise(17) + ".ey" + "J" + noise(40) + "." + noise(43),
}
KEY_LINES = textwrap.wrap(base64.b64encode(random.Random(0).randbytes(200)).decode(), 64)
BEGIN, END = (f"-----{edge} RSA PRIVATE " + "KEY-----" for edge in ("BEGIN", "END"))
PEM = "\n".join([BEGIN, *KEY_LINES, END, ""])


@pytest.mark.parametrize("issuer", TOKENS)
@pytest.mark.parametrize("place", ["@", "Use @ here.", "日本 f('@')", 'token = "@"', '"a\\n@"'])
def test_a_well_known_token_is_redacted_wherever_it_is(issuer, place):
    assert redact(place.replace("@", TOKENS[issuer])) == (place.replace("@", MARK), 1)


@pytest.mark.parametrize(
    "place",
    [
        'password = "§"',
        "self.api_key: str = '§'",
        'const clientSecret = "§";',
        'apiToken := "§"',
        'const API_KEY: &str = "§";',
        "'db_password' => '§',",
        'config["SECRET_KEY"] = b"§"',
        'os.getenv("API_TOKEN", "§")',
        '{"accessToken":"§","a":1}',
        '"{\\"password\\": \\"§\\"}"',
        "export AWS_SECRET_ACCESS_KEY=§\n",
        "db:\n  password: § # rotate\n",
        "secret_key_base: §",
        "[db]\npasswd = §\n",
        "//registry.test/:_authToken=§",
        "Server=db;Password=§;Pooling=true",
        "https://api.test/items?api_key=§&page=2",
        "postgres://app:§@db.test:5432/shop",
        "redis://:§@cache",
        "https://§@git.test/shop.git",
        "https://hooks.slack" + ".com/services/T0123/B0123/§",
        "curl -H 'Authorization: Bearer §'",
        '{"Authorization": "Basic §"}',
    ],
)
@pytest.mark.parametrize("secret", [noise(32), noise(40, HEX)], ids=["base62", "hex"])
def test_a_secret_is_known_by_its_place_and_only_it_goes(place, secret):
    assert redact(place.replace("§", secret)) == (place.replace("§", MARK), 1)


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ('password = "§"', "hunter2"),
        ("password: §", "Summer2024"),
        ("DB_PASSWORD=§", "MyDogRex2019"),
        ("mysql://root:§@db/shop", "p@ss:word"),
        ("mysql://root:§@db/shop", "swordfish"),
        ("SECRET_KEY = '§'", "django-insecure-k3(9v$z!m2#q8)x^w0=r7&t5%y1"),
        ("SECRET_KEY=§\n", "django-insecure-k3(9v$z!m2#q8)x^w0=r7&t5%y1"),
    ],
)
def test_passwords_with_words_and_symbols_are_redacted(place, secret):
    assert redact(place.replace("§", secret)) == (place.replace("§", MARK), 1)


@pytest.mark.parametrize(
    "text",
    [
        "token = get_token()",
        "token = request.headers.x509_v2",
        "password = new_password1",
        "secret = sha256_digest",
        "password: Uint8Array;",
        "PASSWORD=os.environ.get(VARIABLE_NUMBER_1)",
        "f(password=password1, token=t)",
        'password_field = "password"',
        'password = "new_password1"',
        'TOKEN = "X-CSRFToken"',
        'token = "T_OPEN_PARENTHESIS"',
        '"password": "Passwort"',
        '"password": "Mot de passe à 8 caractères"',
        'password = "${DB_PASSWORD_2}"',
        "token: ${{ secrets.DEPLOY_TOKEN_2 }}",
        "API_KEY=your-api-key-here",
        'private_key = "/etc/ssl/k8s-01.pem"',
        'url = "?password="+p1+q2+"&a=1"',
        '["password", "address1"]',
        f'cache_key = "{noise(32)}"',
        f'bypass = "{noise(32)}"',
        f'commit = "{noise(40, HEX)}"',
        f"task-{noise(32, HEX)}",
        "postgres://user:password@localhost/db",
        "postgres://{user}:{password}@{host}/db",
        "http://localhost:8000?to=ada@acme.test",
        "ssh://git@github.com/acme/shop",
        "Authorization: Bearer <token>",
        "Send Bearer authentication with each request.",
        "authorization = parseAuthorizationHeader",
        "The password: something that only you know.",
        f'if text.startswith("{BEGIN}"):\n    return parse_traditional_key(text)\n',
        PEM.replace("RSA PRIVATE", "PUBLIC"),
    ],
)
def test_ordinary_text_is_untouched(text):
    assert redact(text) == (text, 0)


@pytest.mark.parametrize(
    "text",
    [
        PEM,
        "key: |\n" + textwrap.indent(PEM, "  "),
        textwrap.indent(PEM, "# "),
        json.dumps({"private_key": PEM}),
        json.dumps({"private_key": PEM}).replace("/", "\\/"),
        " +\n".join(json.dumps(line) for line in PEM.splitlines(keepends=True)),
        PEM.replace("\n", "\nProc-Type: 4,ENCRYPTED\n\n", 1),
        PEM.replace("\n", " "),
    ],
    ids=["file", "yaml", "comment", "json", "php-json", "concatenated", "encrypted", "one-line"],
)
def test_a_private_key_loses_its_body_and_keeps_its_frame(text):
    expected = text
    for line in KEY_LINES:
        expected = expected.replace(line, MARK).replace(line.replace("/", "\\/"), MARK)
    assert redact(text) == (expected, 1)


def test_a_private_key_that_is_cut_short_is_still_redacted():
    assert redact(f"{BEGIN}\n{KEY_LINES[0]}\nmore text") == (f"{BEGIN}\n{MARK}\nmore text", 1)


def test_nearly_all_generated_values_are_recognised():
    alphabets = [BASE62, HEX, string.ascii_lowercase + string.digits, BASE62 + "+/"]
    values = [noise(32, alphabet, seed) for alphabet in alphabets for seed in range(500)]
    missed = [value for value in values if redact(f'token = "{value}"')[1] == 0]
    assert len(missed) <= len(values) // 100


def test_redacted_code_keeps_its_lines_and_still_parses():
    chance = random.Random(0)
    names = ["password", "api_key", "label", "self.token"]
    values = [*TOKENS.values(), PEM, noise(30), "a1\\b2'c3\"d4e5", "redis://:k9x@db", "é\n"]
    for _ in range(300):
        code = "".join(
            f"{chance.choice(names)} = {chance.choice([repr, json.dumps])(chance.choice(values))}\n"
            for _ in range(6)
        )
        redacted, _ = redact(code)
        assert len(ast.parse(redacted).body) == redacted.count("\n") == 6
        assert not any(secret in redacted for secret in [*TOKENS.values(), *KEY_LINES])
        assert redact(redacted) == (redacted, 0)


@pytest.mark.parametrize(
    "unit", ["eyJ", "-eyJ", "token=", "password='", "://a:", "Bearer ", "a", BEGIN, "sk-"]
)
def test_repetitive_text_does_not_stall_redaction(unit):
    text = unit * (200_000 // len(unit)) + "\n" + TOKENS["github"]
    assert redact(text)[0].endswith("\n" + MARK)
