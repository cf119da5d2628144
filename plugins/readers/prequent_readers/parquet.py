"""Parquet files."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from prequent import InputError, Reader, hookimpl


class Parquet(Reader):
    """A Parquet file, with its own types."""

    suffixes: ClassVar[tuple[str, ...]] = (".parquet", ".pq")

    def read(self, path: Path, columns: Sequence[str]) -> pd.DataFrame:
        try:
            metadata = pyarrow.parquet.read_metadata(path)
            self._check_size(metadata)
            # As a dictionary, a long text that repeats is held once.
            file = pyarrow.parquet.ParquetFile(path, read_dictionary=range(metadata.num_columns))
            with file:
                table: pd.DataFrame = file.read().to_pandas(date_as_object=False)
        except (pa.ArrowException, OSError) as error:
            problem = f"This is not a readable Parquet file ({error}). Write it again."
            raise InputError(problem) from None
        return table

    def _check_size(self, metadata: pyarrow.parquet.FileMetaData) -> None:
        groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
        cells = sum(g.column(c).num_values for g in groups for c in range(g.num_columns))
        size = sum(group.total_byte_size for group in groups)
        if cells > self.max_cells or size > self.max_bytes:
            raise InputError(
                f"The file unpacks to {cells:,} cells in {size // 10**6:,} MB; the limits are "
                f"{self.max_cells:,} cells and {self.max_bytes // 10**6:,} MB. Save a part of it."
            )


@hookimpl
def prequent_readers() -> dict[str, type[Reader]]:
    return {"parquet": Parquet}
