"""Secrets in source code and SQL: defaults, setters and the arguments of a login."""

from subcon.redaction.looks import Look
from subcon.redaction.rule import Rule

_OR = r"(?: \|\| | \?\? | \?: | or | \.unwrap_or\w*\( (?:\|_?\|)? | \.(?:orElse|getOrElse)\( | \{ )"
_SECOND = r"\( BREAK (?:\w+=)? OPERAND , BREAK QUOTED"
_SQL_STRING = r"[NE]? QUOTED"

NAMED = (
    Rule(
        'os.getenv("DB_PASSWORD", "§")',
        r"""(?: env\w* | environ\.\w+ | env\.\w+ | define | property ) \( BREAK QUOTE [\w.:]*
            NAME QUOTE , BREAK (?:default PAD [=:] PAD)? QUOTED""",
        Look.WORD,
    ),
    Rule(
        "page.fill('#password', '§')",
        r"\w\( BREAK QUOTE [^\n()]* NAME [\"'\]]{1,3} , BREAK (?:default=)? QUOTED PAD \)",
        Look.ODD,
    ),
    Rule(
        "page.getByLabel('Password').fill('§')",
        r"NAME [\"'\])]{2,5} \.(?:fill|type|send_?keys) \( QUOTED",
        Look.WORD,
    ),
    Rule(
        "process.env.DB_PASSWORD || '§'",
        rf"NAME [\"'\])]{{0,2}} BREAK {_OR} PAD QUOTED (?! PAD : )",
        Look.ODD,
    ),
    Rule(
        "password = settings.get(name) or '§'",
        rf"NAME PAD [:=] PAD [\w.$]++ (?: [(\[] [^\n()\[\]]{{0,60}} [)\]] )? PAD {_OR} PAD QUOTED",
        Look.ODD,
    ),
    Rule("${DB_PASSWORD:-§}", r"\$\{ [\w.]* NAME (?: :[-=]?+ | = ) (?![?+]) DEFAULT"),
    Rule("DB_PASSWORD=${1:-§}", r"NAME [:=] PAD QUOTE? \$\{ [\w.]++ :[-=]?+ (?![?+]) DEFAULT"),
    Rule(
        'add_argument("--password", default="§")',
        r"NAME (?= QUOTE? [ ]?[,:=)|] | [ ]string ) [^\n]{0,80}? \b(?:env)?default(?:Value)?"
        r" PAD [=:(] PAD QUOTED",
        Look.ODD,
    ),
    Rule('setPassword("§")', r"NAME (?: (?<=setpassword) | (?<=set_password) ) \( QUOTED PAD \)"),
    Rule('builder.apiKey("§")', r"NAME \( [bu]? QUOTED (?: PAD [,)] | \.\w )", Look.ODD),
    Rule(
        'password := []byte("§")',
        r"""NAME PAD (?::?=|:) PAD (?: \[\]byte | String::from | Some | Secret\w* | aws\.String
                                     | new[ ]\w+ | Buffer\.from | [\w.]*hash\w* ) \( b? QUOTED""",
        Look.ODD,
    ),
    Rule(
        'const char password[] = "§";',
        r"""NAME (?: \[\d*\] | :? [ ] [\w&'\[\]?| ]{1,30}? )? PAD (?: = | <- ) PAD
            [@L]? QUOTED""",
        Look.ODD,
        is_loose=True,
    ),
    Rule('password == "§"', r"NAME QUOTE? \]? PAD (?:[=!]==?|\.equals\() PAD QUOTED", Look.ODD),
    Rule('#define WIFI_PASSWORD "§"', r"\#define[ ]+ NAME BLANK QUOTED"),
    Rule('auth=("bob", "§")', rf"NAME (?: PAD [=:] PAD )? {_SECOND} BREAK \)", Look.ODD),
    Rule(
        'requests.get(url, auth=HTTPBasicAuth("bob", "§"))',
        rf"NAME (?: (?<=basicauth) | (?<=basic_auth) | (?<=\bauth) = | \.basic ) {_SECOND}",
    ),
    Rule(
        'new PasswordAuthentication("bob", "§".toCharArray())',
        rf"NAME (?: (?<=authentication) | (?<=credential) | (?<=credentials) ) {_SECOND}",
        Look.ODD,
    ),
    Rule(
        "CREATE ROLE app LOGIN PASSWORD '§';",
        rf"\b(?:create|alter)[ ](?:user|role|login) [^;]* \s NAME BLANK {_SQL_STRING}",
    ),
    Rule("CREATE LOGIN app WITH PASSWORD = N'§';", r"NAME PAD = PAD N QUOTED"),
    Rule(
        "SET PASSWORD FOR app = PASSWORD('§');",
        r"NAME (?:[ ]for[ ]\S{1,80})? PAD = PAD (?:(?:password|crypt|md5|sha\d?)\()? (?=')QUOTED",
        Look.ODD,
    ),
)

TRIGGERED = {
    rb"identified": (
        Rule(
            "CREATE USER app IDENTIFIED BY '§';",
            r"""HERE identified (?:\s+(?:with|via)\s+\w+)? \s+ (?:by|as|using) \s+
                (?:password[ (])? (?=\\?["']) QUOTED""",
            Look.ODD,
        ),
        Rule(
            "ALTER USER scott IDENTIFIED BY §;",
            r"""\b(?:(?:create|alter)[ ]user|grant[ ]\w+[ ,](?:[^;]*[ ])?to|connect[ ]to)[ ]\S+\s+
                HERE identified (?:\s+with\s+\w+)? \s+ by \s+ (?!random) LITERAL""",
        ),
    ),
    rb"log(?:ged)? ?in": (
        Rule('smtp.login("bob", "§")', rf"HERE login\w{{0,20}} {_SECOND}", Look.ODD),
    ),
    rb"connect": (
        Rule(
            'DriverManager.getConnection(url, "app", "§")',
            r"HERE connect(?:ion)? \( BREAK OPERAND , BREAK OPERAND , BREAK QUOTED",
            Look.ODD,
        ),
    ),
    rb"new (?:pdo|mysqli|sequelize)": (
        Rule(
            'new PDO($dsn, "app", "§")',
            r"HERE new[ ]\w+ \( BREAK OPERAND , BREAK OPERAND , BREAK QUOTED",
        ),
    ),
}
