"""Secrets in URLs and connection strings."""

from subcon.redaction.looks import Look
from subcon.redaction.rule import Rule

_USER = r"""[^\s/:"'<>\[\x1e]{0,100}+"""
_NO_PORT = r"(?! (?:\d{1,5}|port) (?: [/,] | [?\#]\w+= ) | [/\\] [a-z]+ [/\\] )"
_HOST = r"@ (?!sha256:) [\w\[$%{/]"

NAMED = (Rule("Uid=sa;Pwd={§};", r"; NAME = \{ (?P<value>[^}\n]{1,200}+) \}", Look.ODD),)

TRIGGERED = {
    rb"://(?=[^\s@]{0,300}+@)": (
        # A password may hold any sign, so it ends at the first `@` that a sure host follows,
        # or else at the last one.
        Rule(
            "postgres://app:§@db/shop",
            rf"""HERE :// {_USER} : {_NO_PORT} (?P<value>
                     [^\s"<>`]{{1,200}}?
                     (?= @ [a-z0-9-]++ (?: (?:\.[\w-]++)++ | :\d++ ) (?![@\w!$*]) )
                   | (?: (?!://) [^\s"<>`] ){{1,200}}
                 ) {_HOST}""",
        ),
        Rule(
            "https://§@git.example.com",
            r"HERE :// (?P<value>[\w.~%+=-]++) (?::|:x-oauth-basic)? @",
            Look.DIGEST,
        ),
    ),
    rb"@(?<=\S@)(?=[\w/(])": (
        Rule(
            "root:§@tcp(db:3306)/shop",
            r"""(?<![\w.-]) [\w.-]++ : (?!//) (?P<value>[^\s"'`]+)
                HERE @ (?: (?:tcp\d?|unix|cloudsql)? \( [\w./:\[] | /\w++ (?:\?|QUOTE) )""",
        ),
        Rule(
            "bob:§@db.example.com:5432",
            r"""(?<![^\s"'`=]) (?!mailto|sips?:|npm:) \w++ : (?!//) (?P<value>[^\s"'`]+)
                HERE @ [a-z0-9.-]++ [:/] \w""",
            Look.ODD,
        ),
        Rule(
            "sqlplus scott/§@orcl",
            r"""\b(?: (?:sqlplus|sqlldr|sql|expdp|impdp|exp|imp|rman[ ]target|conn|connect)
                      (?:[ ]-\w+)* [ ] (?:userid=)? | jdbc:oracle:\w+: ) ["']? \w+ /
                (?P<value>\S+) HERE @ [\w/(]""",
        ),
    ),
    rb"sqlplus": (
        Rule(
            "sqlplus sys/§ as sysdba",
            r"HERE sqlplus (?:[ ]-\w+)* [ ] \w++ / (?!\S{0,200}@) ARGUMENT",
        ),
    ),
}
