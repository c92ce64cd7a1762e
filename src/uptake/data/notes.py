"""The notes that say how a log was read."""

from dataclasses import dataclass, field
from typing import SupportsInt


@dataclass
class Notes:
    """Unique notes in insertion order. The counts of one subject are summed."""

    _counts: dict[str, int] = field(default_factory=dict)  # 0 for a note without a count
    _warning_subjects: set[str] = field(default_factory=set)

    def add_sentence(self, sentence: str) -> None:
        self._counts[sentence] = 0

    def add_count(self, count: SupportsInt, subject: str, is_warning: bool = False) -> None:
        """Add "`subject`: `count`." unless `count` is 0. A warning is about data that should have become rows."""
        if int(count):
            self._counts[subject] = self._counts.get(subject, 0) + int(count)
            if is_warning:
                self._warning_subjects.add(subject)

    def list_sentences(self, only_warnings: bool = False) -> list[str]:
        return [
            f"{subject}: {count:,}." if count else subject
            for subject, count in self._counts.items()
            if not only_warnings or subject in self._warning_subjects
        ]
