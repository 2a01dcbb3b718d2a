"""The words that say a secret is near, and those that say a value is something else."""

import re

# The cues are read by both RE2 and Python. `_END` closes a word, also before the capital of `keyName`.
_END = r"s?(?-i:[^a-z]|$)"
_PASSWORD = (
    r"assword|pass(?:wd|phrase|code|wort|ord)|kennwort|wachtwoord|senha|contraseña|de passe|parola|hasło"
    r"|lösenord|salasana|heslo|пароль|Пароль|密码|密碼|パスワード|비밀번호|pwd|psk|[\W_]psw|pw\b"
    r"|pass(?: is | ?[:=/])|/ ?pass\b|(?:require|store|key|db|root|ssh|[-_])pass\b|pre-?shared[ -]key"
)
_LOGIN = (
    rf"(?:log(?:ging)?[ -]?[io]n|sign(?:ing)?[ -]?in|cred|credential|auth|account){_END}"
    rf"|(?:username|admin|\broot|\bpass|wi-?fi){_END}|\busers?[^.\w]"
    r"|authenticat|unlock|btoa|keystore|keychain|\b(?:ssh|s?ftp|smtp|imap|ldap|rdp|eap|vpn|sudo|dsn)\b"
    r"|<<< |snmp|crypt(?:setup|\()|hash::make|kinit"
)
_KEY = (
    rf"(?:secret|token|key|bearer|licen[cs]e|hmac|\bsign|webhook|\bapi|\bpat|[dn]e?crypt|auth|login|cred){_END}"
    r"|credential|authori[sz]|authenticat|signing|headers?=|client\(|serializer\("
    r"|schlüssel|clave|clé|chave|密钥|令牌|ключ|токен"
    r"|\b(?:40[13]|stripe|twilio|sendgrid|mailgun|datadog|algolia)\b"
)
_FLAG = r" [-/][pktwa][ :]| -p[A-Z]"
# For the catalog, which picks the lines to read with it.
ANY = f"(?i:{_PASSWORD}|{_LOGIN}|{_KEY}|{_FLAG})"

PASSWORD = re.compile(f"(?i){_PASSWORD}")
LOGIN = re.compile(f"(?i){_LOGIN}")
KEY = re.compile(f"(?i){_KEY}")

# These are sought at the end of the text before a value.
FLAG = re.compile("(?i)(?<!mkdir) [-/][pktw][ :]?[\"']?$| -[au] [\"']?\\w+:$")  # `-p …`, `-a dev:…`
ASSIGNED_KEY = re.compile(r"""(?i)(?:key|secret|token)\W{0,3} (?:=+|!=+|is) ["'`]$""")  # `key = "…"`
# A user's name comes before the value: `dev:…`, `("dev", "…")`, "as dev@shop.test with …".
USER = re.compile(
    r"""\w(?::|["'], ?["']| / ?)$|(?i:(?<!-u )\b(?:admin|root)):? ["'`]?$"""
    r"""|(?:` |@\S+ )(?:with|and|/) `?$"""
)
POINTER = re.compile(  # "the password for staging is …"
    r"(?i)(?:\b(?:is|was|it's|its|be|to|now|use|try|with|ist|lautet|est|es|é|è|är|er|pw|pwd|pass)|'s"
    r"""|[:=]|->|=>|→| [-–—/]|是|为|は|는)[\s"'`*:：]*$"""
)
PASSWORD_NEXT = re.compile(f"(?i)(?:{_PASSWORD})(?::? |：| is )$")  # "pw …", "Passwort: …"
PLAIN_KEY = re.compile(r"(?i)\bkey\W{0,2}[:=]\W*$")  # as often that of a row or a cache
LOGIN_FIELD = re.compile(r"""(?i)"(?:login|account|author)\\?": ?\\?"$""")  # a user's name, as in GitHub's JSON
PURPOSE = re.compile(r"(?i)(?:pass\w*|key|token|secret) (?:for|of|to) [^:]*: \W?$")  # "password for the host: …"

# The text after a value is about it: "use … as the password".
REFERS_BACK = re.compile(r"""["'`]?(?: (?:is|as|for|to|#|//|[-–—]|==) | \(|, [a-z]+ )""")
# So it is when the value is given to something: "use … when it asks for the password", `echo … | login`.
GIVEN = re.compile(r"""(?i)\b(?:echo(?: -\w+)?|printf|use|try|enter|paste|put|add|\w+_string) ["'`]?$""")
# A line is about the value on the next: "here is the token", or a short label.
ANNOUNCES = re.compile(r"(?i)[:=>(\[]\W*$|\b(?:here|new|my|your|use|below|following)\b|^\W*[$%] |^.{0,24}$")

# The word before a value says that it is something else.
OTHER_LABELS = frozenset(
    """id ids uid uuid guid kid sid sha hash digest checksum sum md commit rev revision ref head tree blob parent etag
    integrity fingerprint thumbprint nonce cursor address mint signature version tag branch name user username host
    hostname database db path file dir url uri href src image pod namespace region bucket project model type class
    policy algorithm method mode theme prefix serial number arn in for from of into at by u n x y d h""".split()  # noqa: SIM905
)
PUBLIC = re.compile(
    r"(?i)pub(?:lic|lishable|key)|site.?key|(?:page|next|continuation|sync).?token|cursor|socket|idempot|ssh-(?:rsa|ed)"
    r"|ecdsa-|fingerprint|checksum|integrity|nonce|base64,|\bh1:"
    r"|(?:cache|primary|foreign|partition|host|row|recv)[ _-]?key"
)
HASHES = re.compile(
    r"(?i)\bgit\b|commit|\bsha|hash|digest|session(?!.?(?:sec|tok))|trace|request|gpg|pgp|signingkey|\.json"
)
