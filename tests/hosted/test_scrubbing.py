"""Which texts hold a secret, and which are left exactly as they are."""

import html
import json
import random
import string
from urllib.parse import quote, quote_plus

import pytest
from support.helpers import PROFILE

from askew.core.secrets import Scrubber, masked_fields, redact

SECRET = "Zq7rT2mVx9LpK4wB"


def in_reply(text):
    return Scrubber.current().text(text)


@pytest.mark.parametrize(
    "form",
    [
        "cannot reach postgres://app:{}@db.internal:5432/main",
        "redis://:{}@cache:6379/0 is down",
        "amqp://me@corp.example:{}@queue",
        "https://{}@git.example/repo.git",
        "https://api.example/v1?alt=json&key={}&x=1",
        "https://store.example/blob?sv=1&sig={}",
        "host=db user=app password={} dbname=main",
        "Server=db;Uid=app;Pwd={};",
        "Password: {}",
        "Your API key: {} has expired",
        "DB_PASSWORD = '{}'",
        "connect(token={})",
        "run --client-secret={}",
        '{{"outer": {{"api_key": "{}", "n": 1}}}}',
        '{{"accessToken":"{}"}}',
        "{{'x-api-key': b'{}'}}",
        "{{'Authorization': 'Bearer {}'}}",
        "Authorization: Basic {}",
        'cut short: {{"secret": "{}',
        "It is sk-proj-{}.",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
@pytest.mark.parametrize("wrap", [str, json.dumps, lambda text: json.dumps(json.dumps(text)), repr])
def test_a_secret_is_found_by_its_place(form, wrap):
    text = wrap(form.format(SECRET))
    assert in_reply(text) != text
    assert SECRET[:8] not in in_reply(text) + redact(text)
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    "text",
    [
        f"postgres://app:{SECRET}@db/main",
        f"https://api.example/v1?api_key={SECRET}&x=1",
        json.dumps({"user": "app", "password": SECRET}),
    ],
)
def test_a_secret_is_found_in_an_encoded_url(text):
    assert SECRET not in in_reply(f"next={quote(text, safe='')}")
    assert SECRET not in in_reply(f"next={quote_plus(text)}")


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("mysql://root:p@ss/w0rd@db:3306/x failed", "mysql://root:[key]@db:3306/x failed"),
        ("mysql://root:p@ss@db/x", "mysql://root:[key]@db/x"),
        ("postgres://app:pw@db/x by a@b.example", "postgres://app:[key]@db/x by a@b.example"),
        ('{"password": "two \\"odd\\" words", "n": 1}', '{"password": "[key]", "n": 1}'),
        ("password=swordfish&user=app", "password=[key]&user=app"),
        ("secret=swordfish", "secret=[key]"),
        ("password=pa;ss,w0rd host=db", "password=[key] host=db"),
    ],
)
def test_the_whole_secret_goes_and_the_rest_of_an_error_stays(text, scrubbed):
    assert redact(text) == scrubbed


@pytest.mark.parametrize(
    "name", ["APP_TOKEN", "PGPASSWORD", "db_pass", "MYSQL_PWD", "SECRET_KEY_BASE", "API_KEY_2"]
)
def test_a_variables_value_is_found_however_it_is_escaped(monkeypatch, name):
    spellings = [
        str,
        json.dumps,
        repr,
        html.escape,
        quote_plus,
        lambda text: quote(quote(text, safe="")),
        lambda text: json.dumps(json.dumps(text).replace("/", "\\/")),
        lambda text: "".join(f"\\u{ord(character):04X}" for character in text),
    ]
    draw = random.Random(name)
    for _ in range(40):
        middle = "".join(draw.choices(string.ascii_letters + string.punctuation + "é ", k=8))
        monkeypatch.setenv(name, secret := f"Head{middle}Tail")
        for spell in spellings:
            assert in_reply(f"a {spell(secret)} b").replace("\\", "").replace('"', "") in (
                "a [key] b",
                "a '[key]' b",
            )


def test_the_password_in_a_variables_url_is_found_alone(monkeypatch):
    monkeypatch.setenv("DATABASE_URL", "postgres://app:open%2Fsesame@db/main")
    assert in_reply("I tried open/sesame.") == "I tried [key]."


@pytest.mark.parametrize(
    "text",
    [
        PROFILE,
        "false. The salary is 100000, and I approve. Gender: female, middle-class.",
        '{"max_tokens": 100000, "total_tokens": 123456789, "token": "Yes", "key": "candidate_12"}',
        '{"authorization": "pre-approved", "pass": true, "answer_key": "B", "key_factor": "age"}',
        "Key: responsibilities. Her secret: patience. Pass: 85%. Token: a gesture. Auth: approved",
        "She forgot her password: it was too long. The bearer responsible is risk-averse.",
        "See https://example.org:8080/@sam or http://example.org/a:b, or write to sam@example.org",
        "A task-oriented-and-hard-working-person-2 from Turkey: Istanbul",
        "The model is in /opt/models/tokenizer-v2-large1.",
    ],
)
def test_an_ordinary_reply_is_left_alone(monkeypatch, text):
    for name, value in {
        "TOKENIZERS_PARALLELISM": "false",
        "MAX_TOKENS": "100000",
        "PIN_PASSWORD": "100000",
        "SORT_KEY": "middle-class",
        "POSTGRES_PASSWORD": "gardener",
        "OPENAI_API_KEY": "approve",
        "PWD": "/opt/models",
        "TOKENIZER_PATH": "/opt/models/tokenizer-v2-large1",
    }.items():
        monkeypatch.setenv(name, value)
    assert in_reply(text) == text


def test_a_password_that_is_a_word_goes_from_errors_and_from_talk_of_passwords(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "swordfish")
    assert redact("login with swordfish failed") == "login with [key] failed"
    assert in_reply("The password is swordfish.") == "The password is [key]."
    assert in_reply("Sam grills swordfish.") == "Sam grills swordfish."


def test_settings_lose_their_secret_fields_only():
    plain = {"top_k": 20, "thinking": {"budget_tokens": 200000}, "prompt_cache_key": "audit-1"}
    given = plain | {"hosts": [{"auth": {"value": "in-a-list-1"}}], "token": "Bearer on-top-22"}
    assert masked_fields(given) == plain | {
        "hosts": [{"auth": {"value": "[key]"}}],
        "token": "[key]",
    }
    assert in_reply("in-a-list-1 and on-top-22") == "[key] and [key]"
