"""Secrets in credential files and server settings that do not use `name = value`."""

from subcon.redaction.looks import Look
from subcon.redaction.rule import Rule

_FIELD = r"[\w.*/-]++"
# A compiler's `main.c:1200:foo:bar:baz` has the shape of a line in .pgpass.
_SOURCE_FILE = r"[\w./-]*\.(?:go|py|[jt]sx?|rs|rb|java|c|cpp|h|md|log|txt|json)"

NAMED = (
    Rule(
        "machine example.com login bob password §",
        r"\b(?:machine[ ]\S+|default) \s+ GUTTER (?:login[ ]\S+ \s+ GUTTER)? NAME (?<=password)"
        r" BLANK ARGUMENT (?: END | [ ](?:login|account) )",
    ),
    Rule(
        "requirepass §",
        r"""(?: ^ GUTTER | set[ ] | [ ] (?=--) )
            NAME (?: (?<=requirepass) | (?<=masterauth)
                   | (?<=rootpw) | (?<=bindpw) | (?<=auth_pass) )
            BLANK ARGUMENT END""",
    ),
    Rule("AUTH default §", r"NAME (?-i:(?<=\bAUTH)) (?:[ ][a-z]++)? [ ] ARGUMENT END", Look.ODD),
    Rule(
        "username admin secret 5 §",
        r"\b(?:enable|username[ ]\S+(?:[ ]privilege[ ]\d+)?)[ ] NAME (?:[ ]\d)? [ ] ARGUMENT END",
        Look.ODD,
    ),
    Rule('10.0.0.1 : PSK "§"', r":[ ] NAME (?<=psk) [ ] QUOTED"),
)

TRIGGERED = {
    rb":(?:[0-9]{4,5}:|\*:|(?<=\]:)[0-9]|\{s?sha)": (
        Rule(
            "db.example.com:5432:shop:app:§",
            rf"""(?: ^ GUTTER | ["'] | echo[ ] ) (?!{_SOURCE_FILE}:) {_FIELD}
                 HERE :(?:\d{{4,5}}|\*) :(?!\d+:){_FIELD} :(?!\d+:)[\w.*@-]++
                 :(?P<value>[^\s"']{{1,200}}+) END""",
        ),
        Rule(
            "[smtp.example.com]:587 bob:§",
            r"\] HERE :\d++ BLANK [\w.@+-]++ : ARGUMENT END",
            Look.ODD,
        ),
        Rule("bob:{SHA}§", r"HERE :\{s?sha\d*\} (?P<value> [\w+/=]{8,}+ )"),
    ),
    rb"user ": (
        Rule(
            "user app on >§ ~* +@all",
            r"HERE user [ ] \S{1,60}+ [ ]on[ ] (?:[~+&-]\S{0,60}+[ ]){0,6} > ARGUMENT",
        ),
        Rule('user = "bob:§"', r'HERE user [ ]=[ ] " [\w.@-]++ : (?P<value>[^"\s]++) "', Look.ODD),
    ),
    rb"\$(?:apr1|2[aby]|[156y]|argon2i?d?)\$": (
        Rule("bob:$apr1$§", r"HERE (?<![\w$]) (?P<value> \$\w++\$ [\w./$=,+]{20,200}+ )"),
    ),
}
