"""The words of assay tables. All are compared through `key`."""

import re


def _words(text: str) -> set[str]:
    return set(text.split())


_SYMBOLS = (
    "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se "
    "Br Kr Rb Sr Y Zr Nb Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb "
    "Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U"
).replace(" ", "|")
ANALYTE = re.compile(rf"T?(?:{_SYMBOLS})(?:\d?O\d?)?T?|LOI|Bal|LE")
METHOD_CODE = re.compile(r"[A-Z][A-Za-z]{1,3}[-_][A-Z]{2,4}\d{2}\w*")  # such as Au-AA23

# In a cell, in place of a number.
NOT_MEASURED = _words(
    "na n/a #n/a <na> nan nat null none missing pending lost nr nss ns is i/s ins lnr snr nsr nm "
    "notanalysed notanalyzed notassayed notreceived notreported nosample insufficientsample "
    "ka nb #nv — – / * 未测 无"  # noqa: RUF001
) | {""}
NOT_DETECTED = _words(
    "nd n/d bdl bd bld lod loq dl mdl notdetected belowdetection belowdetectionlimit belowlod "
    "nn nwg tr trace 未检出"
)
FAULT = re.compile(r"err|bad(input)?|fail(ed)?|fault|invalid|timeout|nodata|inf|#.+[!?]")
OVER_RANGE = {"overrange", "overlimit", "over", "adl", "ol"}

# At the start of a row between the header and the data.
UNIT_LABELS = {"unit", "units", "uom", "einheit", "unidad", "unité", "单位"}
METHOD_LABELS = {"method", "methods", "methodcode", "scheme", "analysismethod"}
LIMIT_LABEL = re.compile(
    r"(lower|upper|l|u)?(detection(limits?)?|limit)|[lum]?dl|lld|lo[dqr]|limitofdetection|检出限"
)

SUMMARY = re.compile(
    r"(mean|average|avg|ave|median|(grand|sub)?totals?|sum|min(imum)?|max(imum)?|count|"
    r"sd|sdev|stdev|stddev|standarddeviation|%?rsd%?|weighted(mean|average)|"
    r"mittelwert|summe|moyenne|promedio|média|平均值?|合计|总计)(of\d+|\(.*\))?"
)

# Headers of sample ids, best first.
_NUMBER = r"(id|name|no|nr|num|number|code|#|ident|identifier|label|tag|ref)"
ID_HEADERS = tuple(
    re.compile(pattern)
    for pattern in (
        r"(sample|samp|specimen)(id|name|code|ident|identifier|label)|(样品|样本|试样)(编号|名称)",
        r"samples?|specimen|ident|proben?(id|name|bezeichnung)?|[ée]chantillon|muestra|amostra|"
        r"проба|образец|样品|样本|试样",
        rf"(sample|samp|specimen|proben?){_NUMBER}|probennummer|(样品|样本|试样|样)号|"
        r"(id|n[°º])(sample|muestra|amostra|[ée]chantillon)",
        rf"id|identifier|(rock|particle|stone){_NUMBER}|编号",
        rf"(lab|laboratory|field|client|assay)(sample)?{_NUMBER}|sampledescription",
        r"name|file(name)?|spectrum(id|name)?|名称",
    )
)
UNIQUE_ID_HEADER = re.compile(r"rock|particle|stone|")  # ids only if no two rows share one
DATE_HEADER = re.compile(r".*(date|datum|timestamp|日期).*|time|时间")
COUNTER_HEADER = re.compile(rf"(reading|serial|test|scan){_NUMBER}|reading|index|nr|no|#|序号")

_PUNCTUATION = str.maketrans("", "", " \t\u00a0._-:")


def key(text: str) -> str:
    """A word without case, spaces or the punctuation that people vary."""
    return text.casefold().translate(_PUNCTUATION)


def is_id_header(text: str) -> bool:
    word = key(text)
    return any(pattern.fullmatch(word) for pattern in ID_HEADERS)


def names_analyte(name: str) -> bool:
    """Whether a header is an element or oxide, or its error: `Fe`, `SIO2`, `Fe Error`."""
    return _ANALYTE_HEADER.fullmatch(name) is not None


_ANALYTE_HEADER = re.compile(
    rf"(?:{ANALYTE.pattern})(?:[\s._]*(?:error|err|\+/-|±|[123][\s-]?(?:sigma|σ|sd?)|conc\w*))?",  # noqa: RUF001
    re.IGNORECASE,
)
