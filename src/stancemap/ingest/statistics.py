"""Per-file counts of the rows that were read, dropped and kept."""

from dataclasses import dataclass, field

from stancemap.errors import InputError

UNREADABLE = "unreadable"
MAX_EXAMPLES = 3


class NotPostsError(Exception):
    """A file does not contain posts. The message is a clause that gives the reason."""


@dataclass
class ReadStatistics:
    """Counts for one file or split. Workers return them as JSON."""

    name: str
    format: str = ""
    encoding: str = ""
    skip_reason: str = ""
    """Why the file is not a dump of posts; empty if it is one."""
    fraction_read: float = 1.0
    """The approximate fraction of the file that a sample covers."""
    post_count: int = 0
    """Rows passed to cleaning."""
    line_count: int = 0
    skipped_rows: dict[str, int] = field(default_factory=dict)
    """Rows that were not passed to cleaning, by reason."""
    dropped: dict[str, int] = field(default_factory=dict)
    """Posts that cleaning dropped, by reason."""
    defects: dict[str, int] = field(default_factory=dict)
    """Posts with an unusable or repaired value, by defect."""
    defect_examples: dict[str, str] = field(default_factory=dict)
    errors: list[tuple[int, str]] = field(default_factory=list)
    """Line number and message of the first `MAX_EXAMPLES` unreadable rows."""
    headings: list[str] = field(default_factory=list)
    """The table columns that were used."""

    @property
    def row_count(self) -> int:
        """The number of rows read."""
        return self.post_count + sum(self.skipped_rows.values())

    @property
    def usable_count(self) -> int:
        """The number of posts that remain after cleaning."""
        return self.post_count - sum(self.dropped.values())

    def count_skipped_rows(self, reason: str, count: int = 1) -> None:
        """Count rows that contain no post."""
        add_counts(self.skipped_rows, {reason: count})

    def record_unreadable_row(self, line: int, message: str) -> None:
        """Count an unreadable row. Fail early if the file has too many."""
        self.count_skipped_rows(UNREADABLE)
        if len(self.errors) < MAX_EXAMPLES:
            self.errors.append((line, message[:160]))
        if self.skipped_rows[UNREADABLE] > 10_000:
            self.validate_error_rate()

    def validate_error_rate(self) -> None:
        """Raise `InputError` if more than half of the rows are unreadable."""
        if 2 * (error_count := self.skipped_rows.get(UNREADABLE, 0)) > self.row_count:
            line, message = self.errors[0]
            raise InputError(
                f"{self.name} is mostly unreadable ({error_count:,} of {self.row_count:,} rows). "
                f"Line {line:,}: {message}."
            )

    def extend(self, next_split: ReadStatistics) -> None:
        """Add the counts of the next split of the same file."""
        self.errors += [(self.line_count + line, message) for line, message in next_split.errors]
        del self.errors[MAX_EXAMPLES:]
        self.post_count += next_split.post_count
        self.line_count += next_split.line_count
        self.format = self.format or next_split.format
        self.defect_examples = next_split.defect_examples | self.defect_examples
        add_counts(self.skipped_rows, next_split.skipped_rows)
        add_counts(self.dropped, next_split.dropped)
        add_counts(self.defects, next_split.defects)
        if next_split.skip_reason:
            raise InputError(f"{self.name} changes format partway: {next_split.skip_reason}.")


def add_counts(counts: dict[str, int], increments: dict[str, int]) -> None:
    """Add the nonzero `increments` to `counts` in place."""
    for key, count in increments.items():
        if count:
            counts[key] = counts.get(key, 0) + count
