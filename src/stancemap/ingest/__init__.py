"""From the files that collectors write to one table of cleaned posts.

`sources` finds the files and `shards` groups them. Each shard is decoded (`reader`), mapped to
fields (`formats` for typed JSON; `headings`, `selection` and `columns` for tables), cleaned
(`clean`, `text`, `times`) and written as Parquet. `merge` then joins the shards' results.
"""
