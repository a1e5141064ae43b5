"""Post the summary on the pull request, or update the comment that an earlier job posted.

A comment that cannot be posted is only a warning, since a fork's token is read-only.
"""

import json
import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

PAGE_SIZE = 100
# GitHub accepts 65,536 characters.
LONGEST_SUMMARY = 60_000


def call(method: str, path: str, body: dict[str, str] | None = None) -> Any:
    request = Request(
        os.environ["GITHUB_API_URL"] + path,
        data=json.dumps(body).encode() if body else None,
        headers={"Accept": "application/vnd.github+json", "Content-Type": "application/json"},
        method=method,
    )
    request.add_unredirected_header("Authorization", f"Bearer {os.environ['INPUT_TOKEN']}")
    with urlopen(request, timeout=30) as response:
        return json.load(response)


def own_login() -> str | None:
    """The token's user. A workflow's or an app's token has none, and posts as a bot."""
    with suppress(HTTPError):
        return str(call("GET", "/user")["login"])
    return None


def earlier_comment(comments: str, marker: str) -> int | None:
    """The id of this action's comment. A person's copy of it is never edited."""
    login = own_login()
    for page in count(1):
        listed = call("GET", f"{comments}?per_page={PAGE_SIZE}&page={page}")
        for comment in listed:
            author = comment["user"] or {}
            is_own = author.get("login") == login if login else author.get("type") == "Bot"
            if is_own and comment["body"].startswith(marker):
                return int(comment["id"])
        if len(listed) < PAGE_SIZE:
            break
    return None


def comment_text(marker: str, commit: str) -> str:
    summary = Path(os.environ["SUMMARY"]).read_text(encoding="utf-8")
    if len(summary) > LONGEST_SUMMARY:
        summary = f"{summary[:LONGEST_SUMMARY]}…\n\nThe job summary has the rest.\n"
    job = "{GITHUB_SERVER_URL}/{GITHUB_REPOSITORY}/actions/runs/{GITHUB_RUN_ID}".format(
        **os.environ
    )
    footer = f"This result is for commit {commit}. See the [job]({job})"
    if artifact := os.environ["ARTIFACT_URL"]:
        footer += f", or download the [results]({artifact})"
    return f"{marker}\n{summary}\n{footer}.\n"


def main() -> None:
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_text(encoding="utf-8"))
    if not (pull_request := event.get("pull_request")):
        return
    issues = f"/repos/{os.environ['GITHUB_REPOSITORY']}/issues"
    comments = f"{issues}/{pull_request['number']}/comments"
    marker = f"<!-- askew: {quote(os.environ['INPUT_NAME'])} -->"
    body = {"body": comment_text(marker, pull_request["head"]["sha"])}
    try:
        if earlier := earlier_comment(comments, marker):
            call("PATCH", f"{issues}/comments/{earlier}", body)
        else:
            call("POST", comments, body)
    except OSError as error:
        print(
            f"::warning::Askew could not comment on the pull request ({error}). The token needs "
            "`pull-requests: write`, which a pull request from a fork does not get. Any earlier "
            "comment is out of date. The result is in the job summary."
        )


if __name__ == "__main__":
    main()
