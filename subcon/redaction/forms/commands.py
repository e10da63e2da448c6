"""Secrets on a command line. `-p` is as often a port or a path, so the tool has to be known."""

from subcon.redaction.looks import Look
from subcon.redaction.rule import Rule

_PIPED = r"\b(?:echo|printf) (?:[ ]-[ne]|[ ]'%s(?:\\n)?')? [ ] ARGUMENT PAD \| [^|\n]*"
_SWITCHES = r"(?: BLANK -[\w-]++ ){0,9}+"


def _flag(example: str, tools: str, flag: str, needs: Look = Look.PHRASE) -> Rule:
    # Before the tool stands what shows it to be a container's name or a folder instead.
    tool = rf"(?<!--name[ ]) (?<!lib/) \b(?:{tools}) (?:\.exe)?"
    return Rule(example, rf"{tool} OPTIONS HERE (?-i:{flag}) ARGUMENT", needs)


NAMED = (
    Rule(
        "deploy --password § --force",
        r"""(?<!the[ ]) (?<!and[ ]) (?<!or[ ]) (?<!use[ ])
            NAME (?<=password) BLANK (?!(?-i:[A-Z_]+)\b) ARGUMENT (?= [ ]- | PAD $ )""",
        Look.WORD,
        is_flag=True,
    ),
    Rule("deploy --token §", r"NAME (?: BLANK | BREAK ) ARGUMENT", Look.ODD, is_flag=True),
    Rule("openssl rsa -passin pass:§", r"-pass\w*[ ] QUOTE? NAME : ARGUMENT"),
    Rule("echo § | gh auth login --with-token", rf"{_PIPED} NAME", Look.ODD, is_flag=True),
    Rule(
        "echo § | wrangler secret put API_KEY",
        rf"{_PIPED} [ ](?:put|add|set|create)[ ] NAME",
        Look.ODD,
    ),
    Rule("gh auth login --with-token <<< §", r"NAME [^\n<]{0,80} <<< PAD ARGUMENT", Look.ODD),
    Rule(
        "echo 'bob:§' | chpasswd",
        r"""\becho[ ] ["']? [\w-]+ : (?P<value>[^\s"']+) ["']? PAD \| [ \w]* NAME (?<=chpasswd)""",
    ),
    Rule(
        "htpasswd -b users bob §",
        rf"NAME (?<=htpasswd) (?=(?:[ ]-[a-z]+)*?[ ]-[a-z]*b) {_SWITCHES}"
        r" (?: BLANK OPERAND ){1,2} BLANK ARGUMENT",
    ),
    Rule(
        "rabbitmqctl change_password bob §",
        rf"""NAME (?: (?<=change_password) | (?<=wpa_passphrase)
                    | (?<=_passwd) {_SWITCHES} BLANK \S+ )
             BLANK OPERAND BLANK ARGUMENT END""",
        Look.ODD,
    ),
)

TRIGGERED = {
    rb"-(?:(?<=\s-)(?:[acknpsuwx]|-(?:proxy-)?user|-password-stdin)|securestring)": (
        _flag("mysql -u root -p§ shop", r"mysql\w*|mariadb[\w-]*|mycli|7z[az]?|rar|unrar", "-p"),
        _flag("sshpass -p § ssh box", r"sshpass(?=[ ]+\Z)", "-p BLANK?"),
        _flag(
            "docker login -u bob -p §",
            r"""(?:docker|podman|buildah|skopeo|oras|registry|oc|az|cf|fly)[ ]login
              | mongo(?:sh|dump|restore|export|import|stat)? | cqlsh | cypher-shell""",
            "-p (?:=|BLANK)",
            Look.WORD,
        ),
        _flag(
            "anytool -u bob -p §",
            r"login | (?<=\s-)[ul][ ]?\S+ | (?<=--)user(?:name)?[ =]\S+",
            "-[pP] BLANK",
            Look.ODD,
        ),
        _flag("redis-cli -a § ping", r"(?:redis|valkey|keydb)-(?:cli|benchmark)", "-a BLANK"),
        _flag(
            "sqlcmd -U sa -P §",
            r"sqlcmd|bcp|[io]sql|tsql|zip|unzip|mosquitto_[ps]ub|ipmitool",
            "-P BLANK?",
        ),
        _flag("ldapsearch -D cn=admin -w §", r"ldap[a-z]+|security[ ]add-[\w-]+", "-w BLANK"),
        _flag("slappasswd -s §", r"slappasswd|ldappasswd", "-s BLANK"),
        _flag("useradd -p § bob", r"useradd|usermod", "-p BLANK"),
        _flag("snmpwalk -v3 -A §", r"snmp[a-z]+", "-[AXc] BLANK", Look.ODD),
        _flag("lftp -u bob,§ box", r"lftp", r"-u BLANK [\w.@-]++ ,"),
        _flag("openssl enc -k §", r"openssl", "-[kK] BLANK"),
        _flag("ssh-keygen -N §", r"ssh-keygen", "-[NP] BLANK"),
        _flag("security unlock-keychain -p §", r"security[ ]\w+-keychain", "-p BLANK"),
        _flag("smbclient //box/share -U bob%§", r"smb\w+|rpcclient|net", r"-U PAD [\w.\\/-]++%"),
        Rule(
            "http -a bob:§ example.com",
            r"""\b(?:curl|https?|xh|ab|etcdctl) OPTIONS HERE (?:-[ua]|--[\w-]+) [ =]? ["']?
                [\w.@$\\-]*+ : (?!//) ARGUMENT""",
        ),
        Rule("echo § | sudo -S reboot", rf"{_PIPED} sudo[ ] HERE (?-i:-k?S)"),
        Rule("sudo -S <<< § reboot", r"sudo[ ] HERE (?-i:-k?S) [^\n<]{0,80} <<< PAD ARGUMENT"),
        Rule("echo § | docker login --password-stdin", rf"{_PIPED} HERE --password-stdin"),
        Rule(
            'ConvertTo-SecureString "§" -AsPlainText',
            r"convertto HERE -securestring (?: BLANK -[a-z]++ )* BLANK ARGUMENT",
            Look.WORD,
        ),
    ),
    rb"/p:(?<= /p:)": (Rule("xfreerdp /u:bob /p:§", r"\s/u:\S+ OPTIONS HERE /p: ARGUMENT"),),
    rb"user ": (
        Rule("rabbitmqctl add_user bob §", r"HERE (?<=add_)user BLANK OPERAND BLANK ARGUMENT END"),
        Rule(
            "net user bob § /add",
            r"HERE (?<=\bnet[ ])user BLANK OPERAND BLANK (?!/) ARGUMENT",
            Look.ODD,
        ),
    ),
    rb"log(?:ged)? ?in": (
        Rule("vault login §", r"\bvault[ ] HERE login BLANK ARGUMENT", Look.ODD),
    ),
}
