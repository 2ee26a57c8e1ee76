"""The columns `consent` and `publish`: who agreed to take part, and whose face may be shown to others."""

import re

from morphset.manifests.inputs.tables import Table, is_missing, one_of
from morphset.support.errors import MorphsetError, some_of

CONSENT = "consent"
PUBLISH = "publish"
PERMISSIONS = (CONSENT, PUBLISH)
YES = "yes"
NO = "no"

_answer = one_of(
    {
        YES: (
            *("y", "true", "t", "1", "1.0", "1,0", "ok", "agreed", "given", "granted", "signed", "consented"),
            *("allowed", "ja", "j", "wahr", "oui", "vrai", "si", "sí", "sì", "sim", "✓", "✔", "☑"),
        ),
        NO: (
            *("n", "false", "f", "0", "0.0", "0,0", "none", "refused", "declined", "denied", "withdrawn", "revoked"),
            *("pending", "not_given", "nein", "falsch", "non", "faux", "nee", "não", "✗", "✘", "☐"),
        ),
    }
)
_PLAINLY_ABOUT = {CONSENT: re.compile("consent|einwillig"), PUBLISH: re.compile("publish(?!er)|publicat|veröffentl")}
_PERHAPS_ABOUT = {
    CONSENT: re.compile(
        r"\b(agree\w*|permi\w+|allowed|approv\w+|authori[sz]\w+|opt(ed)? ?(in|out)|withdr\w+|revoked|gdpr)\b"
    ),
    PUBLISH: re.compile(r"\b(pub|public|releas\w+|shar(e|ed|e?able|ing)|\w*distribut\w+|private|confidential)\b"),
}
"""Such a header counts only over answers of yes and no."""
_NEGATED = re.compile(
    r"\b(no(?!$)|not|non|don ?t|never|opt\w* ?out|withdr\w+|revoked|refused|declined|denied|private|confidential"
    r"|(no|un|non|dont|donot)(publi|consent)\w*)\b"
)


def says_yes(cell: str) -> bool:
    return _answer(cell.rstrip(".!")) == YES


def read_answers(table: Table, name: str) -> dict[int, bool]:
    """By row, whether the column `consent` or `publish` says yes. Empty if the table has no such column."""
    _refuse_doubtful_headers(table, name)
    if name not in table.columns:
        return {}
    for number, row in table.rows:
        if not _is_answer(row[name]):
            raise table.error(
                number,
                f"{row[name]!r} under {table.header(name)!r} is neither yes nor no. "
                f'Write one of those, or add `columns="{name}="` if the column means something else.',
            )
    return {number: says_yes(row[name]) for number, row in table.rows}


def may_mean(header: str, cells: set[str]) -> str | None:
    """Which of the two columns another one may be, if either. `consent_to_publish` may be `publish`."""
    words = _words(header)
    answers_only = bool(cells) and all(map(_is_answer, cells))
    for name in (PUBLISH, CONSENT):
        if _PLAINLY_ABOUT[name].search(words) or (answers_only and _PERHAPS_ABOUT[name].search(words)):
            return name
    return None


def _refuse_doubtful_headers(table: Table, name: str) -> None:
    if name in table.given:
        if name in table.columns and _is_negated(table.header(name)):
            raise MorphsetError(f"{table.path}: {_turn_around(table.header(name), name)}")
        return
    others = [column for column in table.columns if column not in (*PERMISSIONS, *table.given.headers)]
    rivals = [column for column in others if may_mean(table.header(column), table.values(column)) == name]
    rivals = [column for column in rivals if table.header(column).casefold() not in PERMISSIONS]
    if name in table.columns:
        rivals = [column for column in rivals if _contradicts(table, column, name)]
    if not rivals:
        return
    headers = [table.header(column) for column in rivals]
    advice = f'If so, add `columns="{name}={headers[0]}"`.'
    if _is_negated(headers[0]):
        advice = f"If so, {_turn_around(headers[0], name)}"
    own_header = table.header(name) if name in table.columns else ""
    raise MorphsetError(
        f"{table.path} can be read in two ways: {name} may be {some_of([repr(one) for one in headers], ' or ')}. "
        f'{advice} If not, add `columns="{name}={own_header}"`'
    )


def _contradicts(table: Table, rival: str, name: str) -> bool:
    """Whether a second column of answers refuses anyone whom the first one admits."""
    if not table.values(rival) or not all(map(_is_answer, table.values(rival))):
        return False
    refusal = _is_negated(table.header(rival))
    return any(says_yes(row[name]) and says_yes(row[rival]) == refusal for _, row in table.rows)


def _turn_around(header: str, name: str) -> str:
    return f"a yes under {header!r} would mean no. Replace it by a column {name!r} with yes for those who agreed."


def _is_answer(cell: str) -> bool:
    return is_missing(cell) or _answer(cell.rstrip(".!")) is not None


def _is_negated(header: str) -> bool:
    """The `no` of `Consent (yes/no)` negates nothing."""
    return bool(_NEGATED.search(_words(header).replace("yes no", "").replace("yes or no", "")))


def _words(header: str) -> str:
    """`MayPublish` and `may_publish?` are `may publish`."""
    return " ".join(re.findall(r"[^\W\d_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", header))).casefold()
