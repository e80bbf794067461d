"""Several processes take order numbers from one pool, and none is given a node number.

IDWELL_STORE names the store. Without it the pool is kept in `local`.
"""

import multiprocessing
import os

import idwell

STORE = idwell.connect(os.environ.get("IDWELL_STORE", "local"))


def take_orders(count: int) -> list[int]:
    with STORE.open("orders") as orders:
        return orders.batch(count)


def main() -> None:
    STORE.create("orders", "twitter")
    with multiprocessing.get_context("spawn").Pool(3) as workers:
        for batch in workers.map(take_orders, [2, 2, 2]):
            for order in batch:
                print(order, idwell.inspect(order, "twitter")[0].time)


if __name__ == "__main__":
    main()
