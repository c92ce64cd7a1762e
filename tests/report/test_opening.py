from uptake.report.content import Finding, SectionContent
from uptake.report.opening import format_opening, select_findings
from uptake.report.registry import MAX_OPENING_WORDS, SECTIONS, SectionSpec


def test_opening_respects_word_limit_with_any_findings():
    findings = [Finding("Lead.", ["One."] * 300), Finding("long " * 300, [])]
    opening = format_opening([SectionContent(spec, findings) for spec in SECTIONS.values()])
    assert len(opening.split()) == MAX_OPENING_WORDS
    assert len(opening.splitlines()) == len(SECTIONS)


def test_section_can_use_words_that_others_leave():
    long = SectionContent(SECTIONS["log"], [Finding("Lead.", ["One."] * 300)])
    short = SectionContent(SECTIONS["spans"], [Finding("Lead.", ["Two more."])])
    assert [len(line.split()) for line in format_opening([long, short]).splitlines()] == [MAX_OPENING_WORDS - 3, 3]


def test_leads_have_priority_over_details():
    findings = [Finding("First lead.", ["Fits here.", "Does not fit.", "Late."]), Finding("Second lead.", [])]
    content = SectionContent(SectionSpec("example", "Example", word_budget=7), findings)
    assert select_findings(content) == [Finding("First lead.", ["Fits here."]), Finding("Second lead.", [])]
