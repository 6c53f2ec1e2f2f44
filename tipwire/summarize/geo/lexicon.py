"""The words that show a name to be a place, or not one. They are in lower case, without accents."""


def _words(listed: str) -> frozenset[str]:
    return frozenset(listed.split())


COMPASS = "northern southern eastern western central north south east west northeast northwest southeast southwest"
_BEFORE = {
    "en": f"in near across outside off throughout around downtown hits strikes shakes {COMPASS}",
    "es": "en sacude",
    "it": "in a ad nel nella nelle nell presso",
    "pt": "em no na nos nas",
    "fr": "a en au aux dans",
    "de": "in bei nahe",
}
BEFORE = {lang: _words(listed) for lang, listed in _BEFORE.items()}  # "in Paris"
ANY_BEFORE = _words("in en em")  # for the other languages

# "Paris floods", "Paris police"
AFTER = _words("""
    earthquake quake tsunami flood floods flooding fire fires wildfire wildfires bushfire bushfires blaze storm
    hurricane typhoon cyclone tornado landslide mudslide avalanche volcano eruption drought outbreak disaster
    explosion explosions blast blasts bomb bombs bombing bombings attack attacks shooting shootings massacre siege
    crash collapse derailment ferry train plane bus riot riots protest protests protesters clashes violence unrest
    war ceasefire truce coup election elections police court government parliament mayor governor officials army
    troops rebels residents airport hospital school mosque church prison factory
    province region county district coast border capital suburb area
""")

# Capitalised beside a name, these make no longer name of it.
NEIGHBOURS = (
    AFTER
    | BEFORE["en"]
    | _words("""
    the and for from with after breaking update news pray prayfor city state today tonight
    monday tuesday wednesday thursday friday saturday sunday terremoto sismo temblor incendio alluvione
""")
)

# A post with one of these is about a game, where a bare name is a team.
GAME = _words("""
    vs v beat beats win wins won lose loses draw game match goal goals score scores scored league cup fc coach
    striker midfielder quarterback qb season playoff playoffs halftime fans team innings wickets touchdown series
    gol goles partido partita jogo
""")

# Names that would otherwise be read as a place that they contain or share a name with.
NOT_PLACES = """
    africa, europe, asia, oceania, antarctica, arctic, atlantic, pacific, caribbean, mediterranean, middle east,
    north america, south america, central america, latin america, america latina, latin american, south american,
    african american, native american, new england, gulf of mexico, indian ocean, south china sea, english,
    new york times, ny times, new york post, washington post, la times, los angeles times, usa today, times of india,
    tour de france, bank of america, voice of america, captain america
"""

# What the sources lack: a name, then the country and the name of what it means. Short ones count only in capitals.
ALIASES = {
    **dict.fromkeys(["US", "USA", "America", "United States of America", "EEUU", "EE UU", "EUA"], ("US", "")),
    **dict.fromkeys(["UK", "Britain", "Great Britain"], ("GB", "")),
    **dict.fromkeys(["NYC", "New York"], ("US", "New York City")),
    **dict.fromkeys(["DC", "Washington", "Washington DC"], ("US", "Washington")),
    **dict.fromkeys(["DRC", "DR Congo", "Congo", "Democratic Republic of Congo"], ("CD", "")),
    **dict.fromkeys(["Gaza", "Gaza Strip"], ("PS", "Gaza")),
    **dict.fromkeys(["Palestine", "West Bank"], ("PS", "")),
    **dict.fromkeys(["Holland", "Netherlands"], ("NL", "")),
    **dict.fromkeys(["Republic of Congo", "Congo Brazzaville"], ("CG", "")),
    "Yorkshire": ("GB", "England"),
    "UAE": ("AE", ""),
    "NZ": ("NZ", ""),
    "Burma": ("MM", ""),
    "Bosnia": ("BA", ""),
    "Korea": ("KR", ""),
    "Czech Republic": ("CZ", ""),
    "Turkey": ("TR", ""),
    "LA": ("US", "Los Angeles"),
    "NY": ("US", "New York"),
    "SF": ("US", "San Francisco"),
    "Philly": ("US", "Philadelphia"),
    "Vegas": ("US", "Las Vegas"),
    "Rio": ("BR", "Rio de Janeiro"),
    "CDMX": ("MX", "Mexico City"),
}
