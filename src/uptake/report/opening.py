"""The opening of the report, which is also `findings.txt`."""

from collections.abc import Iterable, Sequence

from uptake.report.content import Finding, SectionContent
from uptake.report.registry import MAX_OPENING_WORDS


def count_words(text: str) -> int:
    return len(text.split())


def select_findings(content: SectionContent, extra_words: int = 0) -> list[Finding]:
    """Return the section's findings, cut to whole sentences within its word budget. Leads have priority."""
    remaining = content.spec.word_budget + extra_words
    selected = []
    for finding in content.findings:
        if (word_count := count_words(finding.lead)) <= remaining:
            remaining -= word_count
            selected.append((finding, Finding(finding.lead, [])))
    for finding, shortened in selected:
        for sentence in finding.details:
            if (word_count := count_words(sentence)) > remaining:
                break
            remaining -= word_count
            shortened.details.append(sentence)
    return [shortened for _, shortened in selected]


def select_opening(contents: Sequence[SectionContent]) -> list[list[Finding]]:
    """Return each section's part of the opening. Words that the budgets leave unused are offered in page order."""
    parts = [select_findings(content) for content in contents]
    for index, content in enumerate(contents):
        other_word_count = sum(count_words(_format_findings(part)) for part in parts[:index] + parts[index + 1 :])
        parts[index] = select_findings(content, MAX_OPENING_WORDS - other_word_count - content.spec.word_budget)
    return parts


def format_opening(contents: Sequence[SectionContent]) -> str:
    """Format the opening as plain text, one finding per line."""
    return "".join(map(_format_findings, select_opening(contents)))


def _format_findings(findings: Iterable[Finding]) -> str:
    return "".join(" ".join([finding.lead, *finding.details]) + "\n" for finding in findings)
