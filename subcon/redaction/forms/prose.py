"""Secrets that follow their name in a sentence or in Markdown."""

from subcon.redaction.looks import Look
from subcon.redaction.rule import Rule

_IS = r"""(?: 's | [ ] (?: is | was | are | (?:will|would|should|must)[ ]be | becomes | remains ) )
          (?: [ ] (?: now | still | just | currently | simply | actually ) )?
          (?: [ ] (?: set | reset | changed ) [ ]to )? :?"""
_WHICH = r"""[ ] (?: for | of | on | to | in | at | from | i | we | you | they | that | has | here )
             (?: [ ] [\w.@/`'*-]{1,40}+ ){0,6}?"""
_ASIDE = r"[ ] \( [^()\n]{1,40} \)"
_ARROW = r"(?: -{1,2}>? | => | \xe2\x80[\x93\x94] | \xe2\x86\x92 )"
_USER = r"`? [\w.@-]{1,60}+ `?"
_USER_AND_PASSWORD = rf"{_USER} (?: [ ]?/[ ]? | : | [ ](?:and|with)[ ] ) SPOKEN"
_AS_USER = (
    rf"(?: (?:{_WHICH})? [ ](?:as|with|using|is) | MARKUP : MARKUP ) [ ] {_USER_AND_PASSWORD}"
)

NAMED = (
    Rule("the password is §", rf"NAME MARKUP {_IS} \s++ SPOKEN", Look.ODD),
    Rule(
        'the password is "§"',
        rf"""NAME MARKUP (?:{_WHICH})? {_IS} [ ] (?=["']|`[a-z]+`) QUOTED""",
        Look.WORD,
        is_loose=True,
    ),
    Rule("my password is §.", rf"NAME {_IS} [ ] (?P<value>\d++) (?=[.,]?$|[.,]\s)", Look.WORD),
    Rule(
        "the password for the staging box is §",
        rf"NAME MARKUP (?: {_WHICH} | {_ASIDE} ) (?: {_IS} | : MARKUP | [ ]= ) \s++ SPOKEN",
        Look.ODD,
        is_loose=True,
    ),
    Rule(
        "I changed the password to §",
        rf"NAME MARKUP (?: {_WHICH} | (?:[ ](?:set|reset|changed))? ) [ ](?:to|as|of)[ ] SPOKEN",
        Look.ODD,
        is_loose=True,
    ),
    Rule("wifi password - §", rf"NAME MARKUP [ ] {_ARROW} [ ] SPOKEN", Look.ODD, is_loose=True),
    Rule(
        "here's the password, §",
        r"\b(?:the|my|new)[ ] (?:\w+[ ])? NAME , [ ] SPOKEN",
        Look.ODD,
        is_loose=True,
    ),
    Rule(
        "the password was rotated, it's now §",
        rf"NAME (?:[ ]\w++){{0,6}}? (?:[?.,;]|[ ]-)? [ ] (?: it | new[ ]one ) {_IS} [ ] SPOKEN",
        Look.ODD,
        is_loose=True,
    ),
    Rule("- **Password**: §", r"NAME (?: [*`]{1,3}+ : | : \*{1,2}+ ) PAD SPOKEN", Look.ODD),
    Rule("- **Password:** `§`", r"NAME (?: \*\*: | :\*\* ) PAD QUOTED END", Look.WORD),
    Rule(
        "here is the password for staging:\n\n```\n§\n```",
        rf"""NAME MARKUP (?:{_WHICH})? (?: {_IS} | : | (?=\n\n|\n```) ) MARKUP PAD
             \n\s*+ (?:```\w*\n)? GUTTER
             (?P<value> STRING | [^\s\x1e"'`]{{1,2000}}+ ) (?<![:,;]) PAD $""",
        Look.ODD,
        is_loose=True,
    ),
    Rule(
        "use § as the password",
        r"(?<!\S) SPOKEN [ ](?:is|as|for)[ ] (?:(?:the|my|our|your)[ ])? (?:\w+[ ])?"
        r" NAME (?= [.,!]? $ | [.,][ ] | [ ](?:for|to|and|when|if|on)\b )",
        Look.ODD,
        is_loose=True,
    ),
    Rule("| Password | § |", r"\| [\w *`]{0,30} NAME MARKUP PAD \| PAD SPOKEN PAD \|", Look.ODD),
    Rule(
        "user bob, pass §",
        rf"\b(?:user|username|login) :?[ ] {_USER} [ ,/]+ (?:and[ ])? NAME [ ] SPOKEN",
        Look.ODD,
    ),
    Rule(
        "the credentials are admin / §",
        rf"""NAME (?: (?<=creds) | (?<=credentials) | (?<=/password) | (?<=/pass)
                    | (?<=and[ ]password) )
             MARKUP (?:{_WHICH})? (?:{_IS}|:)? MARKUP [ ] {_USER_AND_PASSWORD}""",
        Look.ODD,
    ),
)

TRIGGERED = {
    rb"log(?:ged)? ?in": (
        Rule("log in as admin / §", rf"HERE log(?:ged)?[ ]?in {_AS_USER}", Look.ODD),
    ),
    rb"sign ?in": (Rule("sign in with admin and §", rf"HERE sign[ ]?in {_AS_USER}", Look.ODD),),
}
