"""Languages' codes and names."""

import re
import unicodedata

UNKNOWN = "xx"

# Each is a code, its English name, and what else it is called: its own name, and its other, retired or mistaken codes.
_TABLE = """
en English eng; es Spanish español castellano spa; pt Portuguese português por; fr French français fra fre;
de German deutsch deu ger; it Italian italiano ita; nl Dutch nederlands flemish nld dut; ru Russian русский rus;
uk Ukrainian українська ukr ua; tr Turkish türkçe tur; ar Arabic العربية عربي ara; fa Persian فارسی farsi fas per;
hi Hindi हिन्दी हिंदी hin; bn Bengali বাংলা bangla ben; id Indonesian indonesia in ind; ja Japanese 日本語 jpn jp;
ko Korean 한국어 kor; zh Chinese 中文 简体中文 繁體中文 mandarin zho chi cn; th Thai ไทย ภาษาไทย tha;
af Afrikaans; am Amharic; an Aragonese; as Assamese; az Azerbaijani; ba Bashkir; be Belarusian беларуская;
bg Bulgarian български; bo Tibetan; br Breton; bs Bosnian; ca Catalan català; cs Czech čeština; cy Welsh cymraeg;
da Danish dansk; dv Dhivehi; dz Dzongkha; el Greek ελληνικά; eo Esperanto; et Estonian eesti; eu Basque euskara;
fi Finnish suomi; fo Faroese; fy Frisian; ga Irish gaeilge; gd Gaelic; gl Galician galego; gu Gujarati; ha Hausa;
he Hebrew עברית iw; hr Croatian hrvatski; ht Haitian; hu Hungarian magyar; hy Armenian; ig Igbo; is Icelandic íslenska;
jv Javanese jw; ka Georgian; kk Kazakh; km Khmer; kn Kannada; ku Kurdish; ky Kyrgyz; la Latin; lb Luxembourgish;
lg Ganda; ln Lingala; lo Lao; lt Lithuanian lietuvių; lv Latvian latviešu; mg Malagasy; mk Macedonian; ml Malayalam;
mn Mongolian; mr Marathi; ms Malay melayu; mt Maltese; my Burmese; ne Nepali; no Norwegian norsk nb nn; oc Occitan;
om Oromo; or Odia oriya; pa Punjabi; pl Polish polski; ps Pashto; qu Quechua; ro Romanian română;
rw Kinyarwanda; sa Sanskrit; sd Sindhi; se Sami; si Sinhala; sk Slovak slovenčina; sl Slovenian slovenščina; sn Shona;
so Somali; sq Albanian shqip; sr Serbian српски; st Sotho; sv Swedish svenska; sw Swahili kiswahili; ta Tamil;
te Telugu; tg Tajik; ti Tigrinya; tk Turkmen; tl Tagalog filipino fil; tt Tatar; ug Uyghur; ur Urdu اردو; uz Uzbek;
vi Vietnamese việt; vo Volapük; wa Walloon; xh Xhosa; yi Yiddish ji; yo Yoruba; zu Zulu
"""
_ROWS = [row.split() for row in _TABLE.split(";")]
_CODE = re.compile("[a-z]{2,3}")
_LONGEST_TAG = 50


def _plain(name: str) -> str:
    """In lower case and without accents."""
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name.lower()))


_NAMES = {code: name for code, name, *_ in _ROWS}
_CODES = {_plain(name): code for code, *names in _ROWS for name in names}


def code_of(tag: str) -> str | None:
    """The code for a tag such as "pt-BR", or a name such as "español" or "English (UK)". None for anything else."""
    first = re.split("[-_(,;]", _plain(tag[:_LONGEST_TAG]))[0].strip()
    if _CODE.fullmatch(first):
        return _CODES.get(first, first)
    names = (word for word in first.split() if not _CODE.fullmatch(word))
    return next(filter(None, map(_CODES.get, names)), None)


def name_of(code: str) -> str:
    return _NAMES.get(code, code)
