"""A name and its value as separate fields, arguments or lines."""

from subcon.redaction.looks import Look
from subcon.redaction.rule import Rule

_VALUE_FIELD = r"QUOTE? (?:parameter|secret|string)?_?value QUOTE? PAD [:=]>? PAD"
_OTHER_FIELD = r"QUOTE? (?:type|description|sensitive|secret|enabled) QUOTE? PAD [:=] [^\n,}]{0,99}"

NAMED = (
    Rule("password §", r"NAME MARKUP BLANK SPOKEN", Look.ODD, is_loose=True),
    Rule("ENV DB_PASSWORD §", r"\b(?-i:ENV|setx|setenv|set[ ]-[gxU]+)[ ]+ NAME BLANK ARGUMENT END"),
    Rule(
        "git config github.token §",
        r"\bconfig(?:ure)? (?:[ ]set|[ ]--\w+)* [ ] \S* NAME QUOTE? BLANK ARGUMENT END",
        Look.WORD,
    ),
    Rule(
        '{"name": "DB_PASSWORD", "value": "§"}',
        rf"""(?:name|key|id) QUOTE? PAD [:=]>? PAD QUOTE? [\w./:-]*
             NAME QUOTE? ,? BREAK (?: {_OTHER_FIELD} ,? BREAK ){{0,2}} {_VALUE_FIELD} LITERAL""",
    ),
    Rule(
        '{"value": "§", "name": "DB_PASSWORD"}',
        rf"""[{{<-] \w* BREAK {_VALUE_FIELD} LITERAL ,? BREAK
             QUOTE? (?:name|key) QUOTE? PAD [:=] PAD QUOTE? NAME (?= QUOTE | $ )""",
    ),
    Rule(
        "password:\n  value: §",
        rf"NAME QUOTE? : PAD \{{? BREAK (?: {_OTHER_FIELD} ,? BREAK ){{0,2}}"
        rf" (?: {_VALUE_FIELD} | QUOTE? default QUOTE? : PAD ) LITERAL",
        Look.WORD,
    ),
    Rule(
        '<input name="password" value="§">',
        r"""< [^<>]* NAME QUOTE? (?: [ ] [\w-]+="[^"\n]{0,80}" ){0,3} [ ] value= QUOTED""",
    ),
    Rule(
        "<name>db.password</name>\n<value>§</value>",
        r"NAME (?: </\w+> | QUOTE [^<>\n]{0,40} > ) BREAK <(?:value|string)>"
        r" (?P<value>[^<\n]{1,999}+) <",
    ),
    Rule('<entry key="password">§</entry>', r"NAME QUOTE > (?P<value>[^<\s]{1,999}+) </", Look.ODD),
    Rule(
        "<password><![CDATA[§]]></password>",
        r"NAME > BREAK (?:<!\[CDATA\[)?+ (?P<value>[^<\s\]]{1,999}+) (?:\]\]>)? BREAK </",
        Look.ODD,
    ),
    Rule(
        'const apiKey =\n  "§";',
        r"NAME QUOTE? PAD [:=] PAD [(\\]? PAD \n GUTTER QUOTED (?! PAD : )",
        Look.WORD,
    ),
    Rule(
        'variable "db_password" {\n  default = "§"\n}',
        r'NAME " PAD \{ [^{}\x1e]{0,240}? \b(?:default|value) PAD = PAD QUOTED',
    ),
    Rule('["--password", "§"]', r"NAME QUOTE , BREAK (?!QUOTE-) QUOTED", Look.WORD, is_flag=True),
    Rule(
        '{"password", "§"}',
        r"[(\[{,] PAD QUOTE [\w.]* NAME QUOTE , PAD QUOTED PAD [,)\]}]",
        Look.ODD,
        is_loose=True,
    ),
    Rule(
        "gh secret set DEPLOY_KEY --body §",
        r"\b(?:set|put|create|update)\b [^\n]*"
        r" NAME QUOTE? BLANK (?: -[\w-]++ BLANK (?:OPERAND BLANK)?? ){0,3}?"
        r" (?: --body | -b | --value | --secret-string ) (?: = | BLANK ) ARGUMENT",
        Look.WORD,
    ),
)
