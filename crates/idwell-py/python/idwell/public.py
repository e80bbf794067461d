"""Public IDs: an ID encrypted under a secret, so that it tells nobody when it was made or how many came before.

A public ID is no substitute for checking permissions: whoever has seen one can use it.
"""

from idwell._native import SameShape, Secrets, Tokens

__all__ = ["SameShape", "Secrets", "Tokens"]
