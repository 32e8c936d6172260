"""An input's URL as it may be shown and stored. Any value in its query may be a secret."""

import hashlib
import re
from functools import lru_cache

_WEB_URL = re.compile(r"(https?://)([^/?#]*@)?([^/?#]*)([^?#]*)\??([^#]*).*", re.I | re.DOTALL)
# These change while the file stays the same. A name that is missing here costs a second reading,
# and one too many would let two files take each other's place.
_CREDENTIAL = re.compile(
    r"x-amz-.*|x-goog-.*|.*(?:signature|secret|password|credential|api[_-]?key)|pwd|hmac|jwt"
    r"|auth|sig|expires|key-pair-id|awsaccesskeyid|ossaccesskeyid|googleaccessid"
    r"|(?:access|auth|private|security|session)[_-]?token",
    re.IGNORECASE,
)
# Azure and CloudFront sign with names that mean other things elsewhere.
_BESIDE_A_SIGNATURE = re.compile(r"s[etvprsi]|s(?:pr|rt|ip)|sk(?:[tesv]|[ot]id)|policy", re.I)
_DATA_FILE = re.compile(
    r".*\.(?:w?arc|wacz|gz|bz2|xz|zstd?|lz4|zip|xml|[ct]sv|jsonl|parquet)", re.I
)
_CREDENTIAL_IN_VERSION_1 = re.compile(
    r"x-amz-.*|x-goog-.*|.*(?:signature|token|secret|password|credential|api[_-]?key|keyid|accessid)"
    r"|expires|policy|key-pair-id|auth|sig|s[etvpr]|spr|sk\w+",
    re.IGNORECASE,
)
# Makes guessing a value costly, while a list of 90,000 queries takes under a minute.
_ROUNDS = 2000


def public_url(path: str) -> str:
    """Without user and password, and with a digest for the query. Any other path as it is."""
    url = _WEB_URL.fullmatch(path)
    if not url:
        return re.sub(r"^(\w+://)[^/]*@", r"\1", path)
    scheme, _, host, file, query = url.groups()
    naming = _naming_parameters(query, bool(_DATA_FILE.fullmatch(file)))
    return f"{scheme}{host}{file}" + (f"#{_digest(naming, host)}" if naming else "")


def url_of_version_1(path: str) -> str:
    """What run folders and caches of that version hold for it, so that its work is found."""
    url = _WEB_URL.fullmatch(path)
    if not url:
        return public_url(path)
    kept = [p for p in url[5].split("&") if not _CREDENTIAL_IN_VERSION_1.fullmatch(_name(p))]
    return f"{url[1]}{url[3]}{url[4]}?{'&'.join(kept)}".removesuffix("?")


def lacks_query(stored: str) -> bool:
    """Whether a stored URL cannot be fetched as it is."""
    return bool(_WEB_URL.fullmatch(stored)) and "#" in stored


def has_credentials(path: str) -> bool:
    """Or a query, which may hold some."""
    url = _WEB_URL.fullmatch(path)
    return bool(url and (url[2] or url[5]))


def restored_url(stored: str, typed: str) -> str | None:
    """`typed` is the file's own URL, or that of a folder above it with the same credentials."""
    own, given = _WEB_URL.fullmatch(stored), _WEB_URL.fullmatch(typed)
    if not (own and given and f"{own[4]}/".startswith(f"{given[4].rstrip('/')}/")):
        return None
    url = f"{given[1]}{given[2] or ''}{given[3]}{own[4]}?{given[5]}".removesuffix("?")
    return url if public_url(url) == stored else None


def _naming_parameters(query: str, path_names_a_file: bool) -> str:
    """Those that may choose the file."""
    parameters = list(filter(None, query.split("&")))
    is_signed = any(_name(each).lower() in ("sig", "signature") for each in parameters)

    def is_credential(name: str) -> bool:
        return bool(
            _CREDENTIAL.fullmatch(name)
            or (is_signed and _BESIDE_A_SIGNATURE.fullmatch(name))
            or (path_names_a_file and name.lower() == "token")
        )

    return "&".join(sorted((p for p in parameters if not is_credential(_name(p))), key=_name))


def _name(parameter: str) -> str:
    return parameter.partition("=")[0]


@lru_cache(maxsize=16)
def _digest(query: str, host: str) -> str:
    secret, salt = (text.encode(errors="backslashreplace") for text in (query, host))
    return hashlib.pbkdf2_hmac("sha256", secret, salt, _ROUNDS, 8).hex()
