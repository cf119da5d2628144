"""A folder of Parquet files as one table, in partitions of whole series."""
