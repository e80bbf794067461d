"""FF1 over AES, step by step as in NIST SP 800-38G, on lists of digits."""

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes


def number(digits: list[int], radix: int) -> int:
    return sum(digit * radix**place for place, digit in enumerate(reversed(digits)))


def digits_of(value: int, radix: int, length: int) -> list[int]:
    return [value // radix**place % radix for place in reversed(range(length))]


def _round(key: bytes, radix: int, tweak: bytes, n: int, i: int, half: list[int]) -> int:
    """The number y that round i adds."""
    u = n // 2
    b = ((radix ** (n - u) - 1).bit_length() + 7) // 8
    d = 4 * ((b + 3) // 4) + 4
    p = bytes([1, 2, 1]) + radix.to_bytes(3, "big") + bytes([10, u % 256])
    p += n.to_bytes(4, "big") + len(tweak).to_bytes(4, "big")
    q = tweak + bytes((-len(tweak) - b - 1) % 16) + bytes([i]) + number(half, radix).to_bytes(b, "big")
    r = Cipher(algorithms.AES(key), modes.CBC(bytes(16))).encryptor().update(p + q)[-16:]
    if d > len(r):
        raise ValueError("a half of over 96 bits needs more blocks, and no public ID has one")
    return int.from_bytes(r[:d], "big")


def encrypt(key: bytes, radix: int, digits: list[int], tweak: bytes = b"") -> list[int]:
    n = len(digits)
    a, b = digits[: n // 2], digits[n // 2 :]
    for i in range(10):
        c = (number(a, radix) + _round(key, radix, tweak, n, i, b)) % radix ** len(a)
        a, b = b, digits_of(c, radix, len(a))
    return a + b


def decrypt(key: bytes, radix: int, digits: list[int], tweak: bytes = b"") -> list[int]:
    n = len(digits)
    a, b = digits[: n // 2], digits[n // 2 :]
    for i in reversed(range(10)):
        c = (number(b, radix) - _round(key, radix, tweak, n, i, a)) % radix ** len(b)
        a, b = digits_of(c, radix, len(b)), a
    return a + b
