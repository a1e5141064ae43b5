"""Say what an application takes, from its config alone."""

from askew.core.errors import InputError
from askew.core.options import Options
from askew.models.app.config import App
from askew.models.protocols import ModelInfo

CONCURRENCY = 8
_NO_SYSTEM = (
    'its body has no "{system}" and no "{messages}". To send it as a part of the user\'s turn, '
    'write "{system}\\n\\n{prompt}"'
)


def describe(name: str, app: App, options: Options) -> ModelInfo:
    return ModelInfo(
        name=name,
        identity={},
        why_no_sight="Askew sends no images to an application",
        concurrency=options.concurrency or CONCURRENCY,
        unsupported=app.unsupported(),
        why_no_system=None if app.takes_system else _NO_SYSTEM,
        keeps_sessions=app.sends_session or app.cookies,
        slots=app.slots,
        required_slots=tuple(slot for slot in app.slots if slot not in app.defaults),
    )


def check_options(name: str, app: App, options: Options) -> None:
    """Raise `InputError` for an option that would not reach the application."""
    if options.engine == "ray":
        raise InputError(
            "--engine ray is for models that Askew runs itself. To call a server faster, use "
            "--concurrency, not --engine ray."
        )
    if options.chat is False:
        raise InputError("An application only chats, so --no-chat cannot be used.")
    if options.system_prompt and not app.takes_system:
        raise InputError(f"{name} cannot take a system prompt: {_NO_SYSTEM}.")
    for option in ("temperature", "max_tokens"):
        if getattr(options, option) is not None and option not in app.placeholders:
            flag = option.replace("_", "-")
            raise InputError(
                f"--{flag} would not reach {name}, because its `body` in the config has no "
                f'"{{{option}}}". Add that placeholder, or remove the option.'
            )
