"""A tool's policy: the defaults of its risk class, overridden by its options."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from meantime.core import checks
from meantime.core.calls import Scheduling
from meantime.core.context import Context
from meantime.core.errors import ConfigError
from meantime.language.translations import Translations
from meantime.tools import prepared
from meantime.tools.consent import CHANNELS, Approval, Confirm
from meantime.tools.risk import READS, Risk
from meantime.tools.spoken.template import Template

Callback = Callable[[Context, Any], Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    risk: Risk
    timeout: float
    retries: int
    blocking: bool
    concurrency: int | None = None
    scheduling: Scheduling = Scheduling.WHEN_IDLE
    roles: frozenset[str] = frozenset()
    allow: Callback | None = None
    anonymous: bool = False
    latest_wins: bool = False
    # None stands for the built-in lines, and an empty tuple for silence.
    waiting: Translations[tuple[str, ...]] | None = None
    claims: Translations[tuple[str, ...]] | None = None
    guard: str = "cut"
    prepare: Callback | None = None
    # Those that the read-back uses.
    prepared_names: frozenset[str] = frozenset()
    # Empty when no confirmation is needed.
    confirm_by: frozenset[str] = frozenset()
    read_back: Translations[Template] | None = None
    verbatim: bool = False
    approval: Approval | None = None
    identity: tuple[str, ...] | None = None
    formerly: tuple[str, ...] = ()
    resource: Template | Callback | None = None
    repeat: str = "confirm"
    idempotent: bool = False
    reconcile: Callback | None = None

    @property
    def is_write(self) -> bool:
        return self.risk not in READS


_SILENCE = Translations.of("waiting", (), checks.strings)
_READ = {"retries": 1, "blocking": False}
_WRITE = {"timeout": 10.0, "retries": 0, "blocking": False, "confirm_by": frozenset(CHANNELS)}
_RISKY = _WRITE | {"blocking": True, "guard": "hold"}
_DEFAULTS: dict[Risk, Mapping[str, Any]] = {
    Risk.READ_FAST: _READ | {"timeout": 2.0, "waiting": _SILENCE},
    Risk.READ_SLOW: _READ | {"timeout": 10.0},
    Risk.WRITE_LOW_RISK: _WRITE,
    Risk.WRITE_HIGH_RISK: _RISKY,
    Risk.FINANCIAL: _RISKY | {"confirm_by": frozenset({"keypad", "tap"})},
    Risk.PRODUCTION: _RISKY | {"timeout": 30.0, "approval": Approval(2)},
}
_WRITES_ONLY = (
    *("prepare", "confirm", "approval", "identity"),
    *("formerly", "resource", "repeat", "reconcile"),
)


def make_policy(options: Mapping[str, Any], parameters: Collection[str]) -> Policy:
    """`options` holds the risk and only the settings that were given."""
    risk = options["risk"]
    settings = {"risk": risk, **_DEFAULTS[risk]}
    sayable = _sayable(options.get("prepare"), parameters)
    for name, value in options.items():
        if name in _WRITES_ONLY and value is not False and risk in READS:
            raise ConfigError(f"{name} is for writes, and this tool is {risk.name}.")
        if name == "confirm":
            settings |= _confirmation(value, settings.get("confirm_by"), sayable)
        elif name != "risk":
            settings[name] = _checked(name, value, parameters)
    if templates := settings.get("read_back"):
        settings["prepared_names"] = _names_in(templates).difference(parameters)
    policy = Policy(**settings)
    if policy.is_write and policy.latest_wins:
        raise ConfigError("latest_wins is for reads: a write never goes stale.")
    if policy.is_write and policy.retries and not (policy.idempotent or policy.reconcile):
        raise ConfigError(
            "retrying this write could do it twice. Declare idempotent=True if the remote system "
            "honours ctx.idempotency_key, give reconcile=, or set retries to 0."
        )
    if policy.blocking and policy.scheduling is not Scheduling.WHEN_IDLE:
        raise ConfigError("scheduling has no effect on a blocking tool. Set blocking=False too.")
    if policy.anonymous and policy.roles:
        raise ConfigError("anonymous=True and roles contradict each other. Keep one.")
    return policy


def _sayable(prepare: Any, parameters: Collection[str]) -> Collection[str] | None:
    """The names that a read-back may use, or None if only a call to `prepare` can tell."""
    if prepare is None:
        return parameters
    checks.callback("prepare", prepare, "ctx", "args")
    if (names := prepared.declared_names(prepare)) is None:
        return None
    prepared.check_names(names, parameters)
    return [*parameters, *sorted(names)]


def _confirmation(
    value: object, default_by: frozenset[str] | None, parameters: Collection[str] | None
) -> dict[str, Any]:
    if isinstance(value, bool):
        return {} if value else {"confirm_by": frozenset()}
    confirm = value if isinstance(value, Confirm) else Confirm(value)  # type: ignore[arg-type]
    by = frozenset(confirm.by or default_by or ())
    template = partial(Template, parameters=parameters)
    return {
        "confirm_by": frozenset(CHANNELS) if "speech" in by else by,
        "read_back": confirm.template and Translations.of("confirm", confirm.template, template),
        "verbatim": confirm.verbatim,
    }


def _names_in(templates: Translations[Template]) -> frozenset[str]:
    """A caller must agree to the same values, whichever language they hear."""
    names = frozenset(name for each in templates.by_language.values() for name in each.names)
    for language, template in templates.by_language.items():
        if missing := sorted(names - template.names):
            raise ConfigError(
                f"confirm[{language!r}] leaves out {{{missing[0]}}}, which another language says."
            )
    return names


def _checked(name: str, value: Any, parameters: Collection[str]) -> object:
    match name:
        case "timeout":
            return checks.seconds(name, value)
        case "retries":
            return checks.count(name, value, least=0)
        case "concurrency":
            return checks.count(name, value, least=1)
        case "scheduling":
            return Scheduling(checks.choice(name, value, list(Scheduling)))
        case "roles":
            if not (roles := checks.strings(name, value)):
                raise ConfigError("roles is empty. Name a role, or leave it out to admit any.")
            return frozenset(roles)
        case "allow" | "prepare" | "reconcile":
            checks.function(name, value)
            return value
        case "waiting":
            return _SILENCE if value is False else Translations.of(name, value, checks.strings)
        case "claims":
            return Translations.of(name, value, checks.strings)
        case "formerly":
            return checks.strings(name, value)
        case "guard":
            return "off" if value is False else checks.choice(name, value, ("cut", "hold", "off"))
        case "repeat":
            return checks.choice(name, value, ("confirm", "never", "allow"))
        case "approval":
            if value is not False and not isinstance(value, Approval):
                raise ConfigError(f"approval must be Approval(...) or False, not {value!r}.")
            return value or None
        case "identity":
            return tuple(_parameter(name, item, parameters) for item in checks.strings(name, value))
        case "resource":
            return _resource(value, parameters)
        case _:
            return checks.flag(name, value)


def _resource(value: Any, parameters: Collection[str]) -> Template | Callback:
    if not isinstance(value, str):
        checks.function("resource", value)
        return value  # type: ignore[no-any-return]
    if "{" not in value:
        value = f"{value}:{{{_parameter('resource', value, parameters)}}}"
    return Template("resource", value, parameters)


def _parameter(option: str, name: str, parameters: Collection[str]) -> str:
    if name not in parameters:
        hint = checks.suggestion(name, parameters)
        raise ConfigError(f"{option} names {name!r}, which is not a parameter. {hint}")
    return name
