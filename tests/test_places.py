"""Where a story happened, and where its authors are."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.streams import FERRY, post, posts
from tipwire import TipwireError
from tipwire.cluster.sample import TOPIC_POSTS, topic_post_ids
from tipwire.cluster.story import Story
from tipwire.core.events import Entity
from tipwire.core.messages import Member
from tipwire.core.posts import Location, Profile
from tipwire.language.gazetteer import gazetteer
from tipwire.summarize.place import locate
from tipwire.summarize.reach import reach


def sample(stream, comment=False):
    return [Member(post=one, terms=(), style=(), weights=(), news=None, comment=comment) for one in stream]


def where(*texts, lang="en", entities=(), beat=None, topic=()):
    place = locate(sample(posts(texts * 3)), list(entities), lang, beat, topic)
    return place and (place.name, place.country)


def authors(*homes):
    return sample(post("so sad", profile=Profile(location=home)) for home in homes)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["Gas explosion in Paris injures four"], ("Paris", "FR")),
        (["Train derails near Paris, Texas", "Homes evacuated in Paris"], ("Paris", "US")),
        (["Train derails near Paris", "Texas governor sends help"], ("Paris", "US")),
        (["Factory fire in London, Ont. is out", "Ontario police close roads in London"], ("London", "CA")),
        (["Tornado damages homes in Mobile, AL"], ("Mobile", "US")),
        (["Metro strike in Madrid enters its second day"], ("Madrid", "ES")),
        (["Thinking of you all #PrayForNepal"], ("Nepal", "NP")),
        (["roads are gone #srilankafloods"], ("Sri Lanka", "LK")),
        (["#Lisbon airport closed by fog"], ("Lisbon", "PT")),
        (["Kenyan police arrest the mine's owner"], ("Kenya", "KE")),
        (["Power cut in NYC stops the subway"], ("New York City", "US")),
        (["Inflation in the U.K. falls again"], ("United Kingdom", "GB")),
        (["Storm damages homes in Springfield"], ("United States", "US")),
        (["Tokyo earthquake stops the trains"], ("Tokyo", "JP")),
        (["Snow closes roads across Bavaria"], ("Bavaria", "DE")),
        (["Strikes in Lyon, in Marseille, in Lille, in Bordeaux and in Nantes"], ("France", "FR")),
        (["Flights halted at SFO after a power cut"], ("San Francisco International Airport", "US")),
        (["Long queues at Gatwick tonight"], ("London Gatwick Airport", "GB")),
        (["the river is over the bridge #yegflood"], ("Edmonton", "CA")),
        (["Stay indoors #YXEstorm"], ("Saskatoon", "CA")),
        (["Thinking of you #prayforthephilippines"], ("Philippines", "PH")),
        (["Crane falls near Times Square"], ("Times Square", "US")),
        (["Gas leak closes a school in Tower Hamlets"], ("Tower Hamlets", "GB")),
        (["Grain silo bursts in West, Texas", "Roads closed in West after the silo burst"], ("West", "US")),
        (["Homes burn in Paradise as crews pull back", "California governor sends help"], ("Paradise", "US")),
        (["Bakery to close its Leeds plant", "Leeds bakery will shut in spring"], ("Leeds", "GB")),
        (["A tram runs off its rails in Nice", "France orders checks on trams"], ("Nice", "FR")),
        (["Ferry sinks off Mindanao"], ("Mindanao", "PH")),
        (["Russia condemns Libya strike"], ("Libya", "LY")),
        (["Barn fire in Amsterdam, NY", "Crews leave the barn in Amsterdam"], ("Amsterdam", "US")),
    ],
)
def test_a_story_is_placed_by_its_words(texts, expected):
    assert where(*texts) == expected


@pytest.mark.parametrize(
    ("lang", "text", "expected"),
    [
        ("es", "Fuerte incendio en Londres esta noche", ("London", "GB")),
        ("it", "Crolla un ponte in Toscana, due feriti", ("Tuscany", "IT")),
        ("pt", "Greve geral na Alemanha para os trens", ("Germany", "DE")),
        ("fr", "Séisme au Maroc, des dizaines de blessés", ("Morocco", "MA")),
    ],
)
def test_other_languages_have_their_own_names(lang, text, expected):
    assert where(text, lang=lang) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Paris Hilton launches a new perfume",
        "Michael Jordan sells his stake in the club",
        "Armstrong is stripped of his titles",
        "Liverpool beat Everton with a late goal",
        "Brazil v Argentina kicks off at eight",
        "Houston Rockets sign a new guard",
        "Nice to see Reading and Mobile banking in one app",
        "Join us for roast turkey on our best china",
        "PLEASE TELL US WHAT YOU THINK",
        "The New York Times raises its prices",
        "Canadian singer releases an album",
        "Talks between Peru and Japan go on",
        "Hurricane Florence grows as it turns west",
        "New witness in Sandusky case",
        "They blame lax police checks",
        "Trouble in Paradise for the show's host",
        "Prices rose in March",
    ],
)
def test_no_place_is_better_than_a_wrong_one(text):
    assert where(text) is None


def test_a_surname_is_no_place():
    text = "Montana: I will be back, says Virginia"
    assert where(text, entities=[Entity("Joe Montana", "PER"), Entity("Ann Virginia", "PER")]) is None


def test_a_name_that_some_posts_give_to_a_person_is_no_place():
    texts = ["The jury hears from Tom Gilroy today", "It was a long day for Tom Gilroy", "Uproar in Gilroy"]
    assert where(*texts) is None


def test_in_sport_a_bare_name_is_a_team():
    assert where("Brazil look tired", beat="sport") is None
    assert where("Final kicks off in Lisbon", beat="sport") == ("Lisbon", "PT")


def test_a_few_posts_narrow_an_incident_but_no_other_story():
    texts = [*["Quake in Peru"] * 4, "Walls are down in Arequipa"]
    assert where(*texts, beat="disaster") == ("Arequipa", "PE")
    assert where(*texts, beat="politics") == ("Peru", "PE")


def test_an_incident_in_several_cities_stays_in_their_country():
    texts = ["Floods in Peru", "Water rises in Arequipa", "Roads shut in Iquitos", "Power is out in Piura"]
    assert where(*texts, beat="disaster") == ("Peru", "PE")


def test_a_town_goes_before_the_city_that_it_is_near():
    texts = ["Fire in Rafina, Greece", "Fire near Athens, Greece", "Smoke in Athens"]
    assert where(*texts, beat="disaster") == ("Rafína", "GR")


def test_a_district_lies_among_its_towns():
    place = locate(sample(posts(["Gas leak in Tower Hamlets"] * 2)), [], "en")
    assert (place.region, place.lat, place.lon) == ("England", pytest.approx(51.5, abs=0.1), pytest.approx(0, abs=0.1))


def test_a_topic_places_an_incident_that_names_no_place():
    topic = ["Blast in Lisbon injures four"] * 8
    assert where("Police name the man held after the blast", beat="conflict", topic=topic) == ("Lisbon", "PT")
    assert where("Insurers count the cost", beat="business", topic=topic) is None


def test_a_topic_narrows_only_to_a_place_that_the_story_names():
    topic, texts = ["Shelling in Homs"] * 20, ["Shells kill six in Syria"] * 4
    stream = sample(posts([*texts, "Six dead in Homs"]))
    assert locate(stream, [], "en", "conflict").name == "Syria"
    assert locate(stream, [], "en", "conflict", topic).name == "Homs"
    assert where(*texts, beat="conflict", topic=topic) == ("Syria", "SY")
    assert where("Shells kill six in Aleppo", beat="conflict", topic=topic) == ("Aleppo", "SY")


def test_copies_are_one_voice():
    reports = sample(posts(["Bridge falls in Genoa", "Two hurt in Genoa", "Road shut in Genoa"]))
    copies = sample(posts(["Give to our bridge fund in Lagos"] * 12))
    for member in copies[1:]:
        member.copy = True
    assert locate(reports + copies, [], "en").name == "Genoa"
    assert locate(copies, [], "en").name == "Lagos"


def test_a_storys_topic_posts_leave_out_its_sample_and_deleted_posts():
    stream = posts(
        [f"Ferry sinks off Zanzibar, rescue boat {n} finds {n * 7} bags near buoy {n * 13}" for n in range(90)]
    )
    story = Story("s", 0, 0, 0)
    for member in sample(stream):
        story.hold(member)
    story.remove(stream[0].id)
    assert topic_post_ids([story], sample(stream[50:])) == [one.id for one in stream[1:50]]
    assert len(topic_post_ids([story] * 30, [])) <= TOPIC_POSTS


def test_a_place_has_its_region_and_the_gazetteers_coordinates():
    place = locate(sample(posts(["Train derails near Paris, Texas"] * 2)), [], "en")
    assert (place.kind, place.region, place.lat, place.lon) == ("city", "Texas", 33.66, -95.56)


def test_a_region_is_not_taken_from_a_namesake():
    assert locate(sample(posts(["March in Washington DC today"] * 2)), [], "en").region == "District of Columbia"


def test_one_aside_does_not_place_a_story():
    assert locate(sample(posts(["Watching from a bar in Oslo", *["The probe has landed"] * 20])), [], "en") is None


def test_comments_and_authors_do_not_move_a_story():
    reports = sample(posts(FERRY, profile=Profile(location="Oslo")))
    replies = sample(posts(["we had the same in Norway"] * 200), comment=True)
    assert locate(reports + replies, [], "en").country == "TZ"


@pytest.mark.parametrize(
    ("homes", "scale"),
    [
        (["Leeds, UK", "leeds", "Bradford, England", "Sheffield", "Leeds", "UK"], "local"),
        (["Austin, TX", "NYC", "Seattle", "Miami, FL", "Portland, OR", "Toronto"], "national"),
        (["Canada"] * 5, "national"),
        (["Lagos, Nigeria", "Madrid", "São Paulo", "Tokyo", "London"], "global"),
    ],
)
def test_reach_has_a_scale(homes, scale):
    found = reach(authors(*homes))
    assert (found.located, found.scale) == (len(homes), scale)


def test_countries_come_the_most_first():
    found = reach(authors("Peru", "Kenya", "Nairobi", "Chile", "Mombasa, Kenya"))
    assert list(found.countries.items()) == [("KE", 3), ("CL", 1), ("PE", 1)]


def test_jokes_and_repeats_are_no_votes():
    jokes = authors("Earth", "in my own world", "she/her", "dreaming of a week in Paris", "London | Tokyo", "Home")
    one_author = sample(posts(["look"] * 9, user="ann", profile=Profile(location="Oslo")))
    assert reach(jokes + one_author + authors("Oslo", "Oslo", "Oslo")) is None


def test_coordinates_and_place_tags_come_before_the_profile():
    tags = [Location(59.91, 10.75), Location(place="Bergen, Norge", country="NO"), Location(country="Norway")] * 2
    stream = [post("here", location=tag, profile=Profile(location="Lima, Peru")) for tag in tags]
    assert reach(sample(stream)).countries == {"NO": 6}


def test_reach_does_not_reveal_coordinates():
    def around(shift):
        points = [(59.91 + shift, 10.71 + shift)] * 3 + [(60.41 - shift, 5.31)] * 3
        return reach(sample(post("here", location=Location(*point)) for point in points))

    assert around(0) == around(0.02)
    assert around(0).spread_km % 10 == 0


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["#", ",", " ", "Paris", "US", "in", "Texas", "Africa", "("]) | st.text(max_size=3)),
    st.floats(),
    st.floats(),
)
def test_any_input_is_read(pieces, lat, lon):
    text = "".join(pieces)
    members = sample(posts([text] * 5, profile=Profile(location=text), location=Location(lat, lon, text, text)))
    locate(members, [Entity(text, "PER")], "xx")
    reach(members)


def test_an_empty_sample_has_neither():
    assert (locate([], [], "en"), reach([])) == (None, None)


def test_a_damaged_gazetteer_is_named(tmp_path):
    (path := tmp_path / "places").write_bytes(b"nothing")
    with pytest.raises(TipwireError, match="not a gazetteer"):
        gazetteer(path)


def test_a_story_is_not_placed_at_the_earlier_event_that_it_refers_to():
    texts = [
        "Police raid homes in Brussels, arrests linked to Paris attacks",
        "Arrests in Brussels are connected to #Paris attacks, prosecutor says",
        "Three held in Brussels over Paris attacks",
        "Belgium confirms arrests tied to Paris attacks",
    ]
    assert locate(sample(posts(texts)), [], "en", "conflict").name == "Brussels"
