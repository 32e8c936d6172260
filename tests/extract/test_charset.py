import pytest

RUSSIAN = "Съешь же ещё этих мягких французских булок, да выпей чаю."
JAPANESE = "今日は天気が良いので、公園まで散歩に行きました。C:\\ から～"
CHINESE = "港口管理委员会星期二开会，决定在冬季风暴到来之前疏浚内港。"
GERMAN = "Größere Bäume wachsen über die Straße – für 5 €."
POLISH = "Rybacy skarżą się, że łodzie dotykają dna, więc trzeba pogłębić port."
LATE = f"<script>{'go();' * 2000}</script>"


def labelled(charset):
    return f"text/html; charset={charset}" if charset else "text/html"


@pytest.mark.parametrize(
    ("text", "codec", "header", "head"),
    [
        (RUSSIAN, "utf-8", "", ""),
        (RUSSIAN, "utf-8", "windows-1251", "<meta charset=windows-1251>"),
        (RUSSIAN, "utf-8", "utf-8", "<meta charset=windows-1251>"),
        (RUSSIAN, "koi8-r", "KOI8-R", "<meta charset=utf-8>"),
        (RUSSIAN, "koi8-r", "KOI8-R", "<meta charset=windows-1251>"),
        (RUSSIAN, "cp1251", "iso-8859-1", "<meta charset=windows-1251>"),
        (RUSSIAN, "cp1251", "nonsense", ""),
        (RUSSIAN, "utf-16", "latin1", ""),
        (RUSSIAN, "utf-16-le", "utf-16", ""),
        (RUSSIAN, "utf-8-sig", "", "<meta charset=koi8-r>"),
        (JAPANESE, "cp932", "", ""),
        (JAPANESE, "cp932", "utf-8", "<meta charset=shift_jis>"),
        (JAPANESE[:-1], "euc_jp", "", "<meta charset=euc-jp>"),
        (JAPANESE[:-1], "iso2022_jp", "iso-2022-jp", ""),
        (CHINESE, "gb2312", "utf-8", "<meta charset=gb2312>"),
        (CHINESE, "utf-8", "gb2312", ""),
        (POLISH, "iso8859-2", "", f"{LATE}<meta charset=iso-8859-2>"),
        (GERMAN, "cp1252", "iso-8859-1", ""),
        (GERMAN, "cp1252", "iso-8859-1", "<meta charset=utf-8>"),
        (GERMAN, "cp1252", "iso-8859-1", "<meta charset=windows-1251>"),
        (GERMAN, "cp1252", "iso-8859-1", "<meta charset=gb2312>"),
        (JAPANESE[:-1], "iso2022_jp", "iso-2022-jp", "<meta charset=utf-8>"),
        (GERMAN, "cp1252", "utf-8", "<meta charset=iso-8859-1>"),
        (GERMAN, "utf-8", "iso-8859-1", ""),
        (GERMAN, "utf-8", "iso-8859-1", LATE * 30),
        (GERMAN, "utf-8", "x-user-defined", ""),
        (GERMAN, "utf-8-sig", "", ""),
        ("Plain ~{words~} +AGEAYg-", "ascii", "", ""),
        ("Plain words", "ascii", "iso-2022-kr", ""),
        ("A page with its own \ufffd\ufffd", "utf-8", "utf-8", ""),
    ],
    ids=lambda value: ascii(value[:30]),
)
def test_text_is_the_same_in_any_charset_under_any_label(page, text, codec, header, head):
    assert page(f"{head}<p>{text}".encode(codec), content_type=labelled(header)).body == text


@pytest.mark.parametrize(
    ("codec", "header"), [("gb2312", ""), ("utf-8", ""), ("utf-8", "iso-8859-1")]
)
def test_half_a_character_at_the_end_costs_that_character(run_extract, codec, header):
    body = f"<p>{CHINESE * 3}".encode(codec)[:-1]
    (document,), _ = run_extract(body, content_type=labelled(header))
    assert document.body == (CHINESE * 3)[:-1] + "\ufffd"


def test_a_stray_byte_costs_one_character(page):
    body = f"<p>{GERMAN} It".encode() + b"\x92s so."
    assert page(body, content_type=labelled("utf-8")).body == f"{GERMAN} It\ufffds so."


@pytest.mark.parametrize("body", [b"<!-- \xa9 \xa9 -->Text", b"\xa9 \xa9" + b" Text" * 500])
def test_stray_bytes_that_hide_next_to_nothing_are_no_damage(page, body):
    assert page(body, content_type=labelled("utf-8")).body.endswith("Text")


@pytest.mark.parametrize(
    ("body", "header"),
    [
        (CHINESE.encode("gb2312"), "utf-8"),
        (GERMAN.encode("cp1252"), "utf-8"),
        (GERMAN.encode() + b" It\x92s so.", "iso-8859-1"),
    ],
)
def test_a_page_that_decodes_badly_is_damage(run_extract, body, header):
    (document,), tally = run_extract(b"<p>" + body, content_type=labelled(header))
    assert ["decodes badly" in each.reason for each in tally.damage] == [True]
    assert not document.truncated
