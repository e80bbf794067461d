"""Every ID of a test, and the two promises that are checked on them."""

from dataclasses import dataclass, field


@dataclass
class Account:
    """What one generator issued, from its opening on."""

    pool: str
    owner: str
    ids: list[int] = field(default_factory=list)
    falls: list[str] = field(default_factory=list)

    def record(self, id: int, before: int) -> None:
        """`before` is the highest ID that any thread had got when the call began, or -1."""
        if id <= before:
            self.falls.append(f"{self.owner} issued {id} after {before}")
        self.ids.append(id)


class Ledger:
    def __init__(self) -> None:
        self.accounts: list[Account] = []

    def open(self, pool: str, owner: str) -> Account:
        account = Account(pool.removeprefix("pool:"), owner)
        self.accounts.append(account)
        return account

    def record_run(self, pool: str, owner: str, output: str) -> list[int]:
        """Records the IDs that a command printed."""
        account = self.open(pool, owner)
        for line in output.splitlines():
            account.record(int(line), account.ids[-1] if account.ids else -1)
        return account.ids

    def check(self) -> None:
        """Fails if an ID of a pool was issued twice, or a generator's IDs did not rise."""
        breaches = []
        owners_by_pool: dict[str, dict[int, str]] = {}
        for account in self.accounts:
            breaches += account.falls
            owners = owners_by_pool.setdefault(account.pool, {})
            for id in account.ids:
                if id in owners:
                    breaches.append(f"{id} was issued twice, by {owners[id]} and {account.owner}")
                owners[id] = account.owner
        if breaches:
            raise AssertionError("\n".join([f"{len(breaches)} broken promises, such as:", *breaches[:10]]))
