"""A made-up retailer's table, as a frame and as a folder of Parquet files."""

import numpy as np
import pandas as pd

KEYS = {"time": "day", "series": "id", "target": "y"}


def sales(series=48, steps=150, ragged=False):
    """If `ragged`, each store's series start and end on days of their own."""
    random, frames = np.random.default_rng(1), []
    days = pd.date_range("2024-01-01", periods=steps)
    for number in range(series):
        store, week = number % 6, np.sin(np.arange(steps) * 2 * np.pi / 7 + number)
        walk = random.normal(0, 0.3, steps).cumsum()
        price = random.normal(0, 1, steps)
        y = (1 + number) * (30 + 3 * week + walk - price + random.normal(0, 1, steps))
        frame = pd.DataFrame({"id": f"s{number:03}", "store": f"n{store}", "day": days, "y": y})
        frame = frame.assign(price=price, size="rare" if number == 17 else "usual")
        if ragged:
            frame = frame.iloc[3 * store + number % 4 : steps - (0, 0, 2, 9, 60, 0)[store]]
            frame.loc[random.random(len(frame)) < 0.02, "y"] = np.nan
        frames.append(frame)
    return pd.concat(frames, ignore_index=True)


def stored(frame, folder):
    """Hive-partitioned by store, so that its series are in another order than the frame's."""
    frame.to_parquet(folder, partition_cols=["store"], index=False)
    return str(folder)
