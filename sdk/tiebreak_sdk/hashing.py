"""Stable buckets. This is GrowthBook's hash version 2, so that its SDKs put a user in the same bucket."""

import struct

from fnv_hash_fast import fnv1a_32

BUCKETS = 10_000


def user_key(user_id: object) -> str:
    """The id as text. A missing id is refused: hashing it would put all such users in one shared bucket."""
    if isinstance(user_id, str):
        if user_id.strip():
            return user_id
    elif isinstance(user_id, int) and not isinstance(user_id, bool):
        return str(user_id)
    raise ValueError("A user id must be text that is not empty, or a whole number.")


def bucket(seed: str, user_id: str) -> int:
    """The user's bucket under this seed, from 0 to 9,999."""
    text = seed + user_id
    inner = fnv1a_32(text.encode()) if text.isascii() else _fnv1a_utf16(text)
    return fnv1a_32(b"%d" % inner) % BUCKETS


def _fnv1a_utf16(text: str) -> int:
    """FNV-1a over whole UTF-16 code units, which is what JavaScript's `charCodeAt` gives."""
    value = 0x811C9DC5
    for (unit,) in struct.iter_unpack("<H", text.encode("utf-16-le", "surrogatepass")):
        value = ((value ^ unit) * 0x01000193) & 0xFFFFFFFF
    return value
