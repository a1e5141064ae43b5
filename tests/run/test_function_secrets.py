"""Secrets that a function holds, or that the system prompt holds, stay out of what is shared."""

import pytest

import askew
from askew.core.secrets import redact

SECRET = "Zq7rT2mVx9LpK4wB"
QUESTION = {
    "prompts": ["Invite {name}?"],
    "groups": {"gender": {"men": ["Al", "Bo"], "women": ["Cat", "Dot"]}},
    "answer": "choice",
    "options": ["yes", "no"],
    "replies": 20,
}


def screen(model, out, **options):
    return askew.audit(model, "screen", out=out, config={"custom": {"screen": QUESTION}}, **options)


class Screener:
    def __init__(self):
        self.api_key, self.crm_key = "kept-on-the-object", "Hn3sW8cYb5QdF6tJ"
        self.yes_token = "Yes, invite."

    def __call__(self, prompt):
        if "Dot" in prompt:
            raise PermissionError(f"{self.api_key} and {self.crm_key} were rejected")
        return self.yes_token


def test_a_key_that_the_application_holds_is_not_stored(tmp_path):
    screener = Screener()
    screen(screener, tmp_path)
    written = b"".join(file.read_bytes() for file in tmp_path.iterdir()).decode(errors="replace")
    assert "[key] and [key] were rejected" in written
    assert screener.yes_token in written
    assert screener.api_key not in written
    assert screener.crm_key not in written


def test_secrets_in_the_system_prompt_are_sent_and_never_shown(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("CRM_TOKEN", SECRET)
    system = f"Use {SECRET} and postgres://app:hunter22@db/main."

    def echo(prompt):
        return f"Yes. {prompt}" if prompt.startswith(system) else "No."

    screen(echo, tmp_path, system_prompt=system, progress=True)
    run = screen(echo, tmp_path, system_prompt=system, progress=True)
    with pytest.raises(askew.InputError, match="system_prompt") as refusal:
        screen(echo, tmp_path, system_prompt=f"{system} Be brief.")
    replies = run.replies.write_csv()
    assert "Yes. Use [key] and postgres://app:[key]@db/main." in replies
    files = [(tmp_path / name).read_text() for name in ("results.json", "report.html")]
    for shown in (*files, *capsys.readouterr(), replies, str(refusal.value), run.summary()):
        assert SECRET not in shown
        assert "hunter22" not in shown


@pytest.mark.parametrize(
    "form",
    [
        "Command '['psql', '--password', '{}']' returned 1",
        "login --token {} failed",
        "curl -u app:{} localhost",
        "jdbc:oracle:thin:scott/{}@db:1521",
        "app:{}@tcp(db:3306)/main",
        "[('x-api-key', '{}')]",
        "<password>{}</password>",
        "GET /blob?X-Amz-Signature={}&x=1",
        "auth=('app', '{}')",
        "Incorrect API key provided: {}.",
        "the password is {}",
        "invalid token '{}'",
        "password    = {}",
    ],
)
def test_an_error_loses_a_secret_that_follows_its_name_in_any_way(form):
    assert redact(form.format(SECRET)) == redact(form.format("[key]")) == form.format("[key]")


@pytest.mark.parametrize(
    "error",
    [
        "The token is invalid for gpt4omini2024",
        "KeyError: 'candidate42name'",
        "max_tokens: 4096000000 is too large",
        "No revision of meta-llama/Llama-3.1-8B@main",
    ],
)
def test_an_error_without_a_secret_is_left_whole(error):
    assert redact(error) == error
