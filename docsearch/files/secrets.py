"""Which files hold secrets. The list is short and exact, so that no ordinary file goes missing by surprise."""

import re

SECRET_NAMES = frozenset(
    {
        ".env",
        ".env.local",
        ".env.development",
        ".env.development.local",
        ".env.production",
        ".env.production.local",
        ".env.staging",
        ".env.test.local",
        ".git-credentials",
        ".htpasswd",
        ".netrc",
        "_netrc",
        ".npmrc",
        ".pgpass",
        ".pypirc",
        "id_dsa",
        "id_ecdsa",
        "id_ecdsa_sk",
        "id_ed25519",
        "id_ed25519_sk",
        "id_rsa",
    }
)
SECRET_PATHS = {"credentials": ".aws", "config.json": ".docker", "config": ".kube"}
"""Names that are secret only in a folder of this name."""
SUSPECT_NAMES = SECRET_NAMES | SECRET_PATHS.keys()

_PRIVATE_KEY = re.compile(rb"\s*(-----BEGIN [A-Z0-9 ]*PRIVATE KEY( BLOCK)?-----|PuTTY-User-Key-File-\d)")


def is_secret_name(folder_name: str, name: str) -> bool:
    name = name.lower()
    return name in SECRET_NAMES or (name in SECRET_PATHS and SECRET_PATHS[name] == folder_name.lower())


def starts_as_private_key(head: bytes) -> bool:
    # Dropping NULs and the bytes of any byte order mark covers a key that was saved as UTF-16.
    return _PRIVATE_KEY.match(head[:400].translate(None, b"\0\xef\xbb\xbf\xfe\xff")) is not None
