"""Tolls in the languages that have a vocabulary. Every sentence is model-written."""

import pytest

from tipwire.language import language

KINDS = {"dead": "d", "injured": "i", "missing": "m", "displaced": "e"}

# After each sentence are its figures: d30 is 30 dead, e is for the displaced, ~ marks a rough figure, + a part of a
# total, and ! a correction.
SENTENCES = {
    "es": """
        Un incendio en Murcia deja 13 muertos y 24 heridos = d13 i24
        Mueren treinta y dos personas al volcar un autobús en Oaxaca = d32
        Al menos 1.250 fallecidos por el terremoto = d1250
        Ya son 2,300 los muertos por las inundaciones = d2300
        La cifra de muertos por el derrumbe asciende a 48 = d48
        Se eleva a 19 el número de víctimas mortales = d19
        El balance de víctimas sube de 20 a 27 = d27
        Un tiroteo mata a cinco estudiantes y hiere a otros doce = d5 i12
        Dos soldados y tres civiles murieron en el ataque = d5
        Quince personas, entre ellas cuatro niños, perdieron la vida = d15
        Siete pasajeros que viajaban en el tren resultaron heridos = i7
        Hay 300 desaparecidos y 140 mil evacuados = m300 e140000
        Más de 1,5 millones de desplazados por el ciclón = e1500000
        Decenas de muertos en un bombardeo = d20~
        Se temen 200 muertos bajo los escombros = d200~
        Entre 20 y 30 heridos en el choque = i20~
        Muertos: 12, heridos: 40 = d12 i40
        No hay heridos tras la explosión = i0
        El sismo más fuerte desde 1985 deja 61 muertos = d61
        La policía corrige: son 3 muertos, no 40 = d3!
        Hay 5 muertos y no llegan las ambulancias = d5
        Recuperan 11 cuerpos del río = d11
        Muere una niña de 8 años en un incendio = d1
        El naufragio se cobra la vida de 41 migrantes = d41
        Hallan 9 cadáveres en una fosa = d9
        Buscan a 14 mineros desaparecidos = m14
        Hace un año murieron 30 personas =
        Hace 10 años un terremoto dejó 300 muertos =
        En 2010 murieron 525 personas en el terremoto =
        Cada año mueren 1.200 personas en las carreteras =
        Muere a los 87 años el escritor Juan Pardo =
        Mueren 3.000 pollos en el incendio de una granja =
        Aparecen 200 peces muertos en el río =
        El temporal causa 30 millones de euros en daños =
        200 policías buscan a los desaparecidos =
        Miles de personas despiden a los muertos =
        Estamos los dos muertos de risa =
        El huracán podría matar a 500 personas =
        Es falso que haya 50 muertos en el estadio =
        La crisis mata 500 empleos en Vigo =
    """,
    "pt": """
        Incêndio em boate deixa 232 mortos e 131 feridos = d232 i131
        Sobe para 57 o número de mortos nas chuvas = d57
        Número de mortos no desabamento chega a 14 = d14
        Vinte e três pessoas morreram no naufrágio = d23
        Acidente mata quatro jovens e fere outros dois = d4 i2
        Enchente deixa 12 mil desabrigados e 7 desaparecidos = e12000 m7
        Pelo menos 1.400 pessoas ficaram feridas = i1400
        Sismo faz 30 vítimas mortais = d30
        Centenas de feridos após explosão = i200~
        Duas crianças morrem afogadas em represa = d2
        Ninguém ficou ferido no incêndio = i0
        Bombeiros corrigem número de mortos para 8 = d8!
        Há 10 anos, incêndio matou 242 pessoas =
        Trânsito mata 40 mil pessoas por ano =
        Morre aos 82 anos o cantor Zé Lima =
        Seca mata 500 bois no sertão =
        Em 2019 a barragem deixou 270 mortos =
        Prejuízo de R$ 30 milhões após o temporal =
        Nós dois mortos de fome kkkk =
    """,
    "fr": """
        Un incendie fait 10 morts et 37 blessés à Lyon = d10 i37
        Le bilan s'alourdit à 1 200 morts = d1200
        Le bilan du séisme monte à 87 = d87
        Vingt-deux personnes ont été tuées dans l'attaque = d22
        Quatre-vingt-dix migrants sont portés disparus = m90
        Un tireur a tué trois personnes et en a blessé cinq = d3 i5
        Deux hommes ont tué quatre policiers = d4
        Une trentaine de blessés dans le déraillement = i30~
        10 000 habitants évacués dans le Var = e10000
        Six personnes, dont deux enfants, ont perdu la vie = d6
        L'avalanche a coûté la vie à sept skieurs = d7
        Le nombre de morts passe de 12 à 18 = d18
        Aucun blessé dans l'incendie = i0
        Le pire accident depuis 1988 fait 15 morts = d15
        Bilan revu à la baisse : 3 morts et non 40 = d3!
        Trois CRS blessés à Nantes = i3
        Il y a 20 ans, l'explosion faisait 31 morts =
        Le tabac fait 75 000 morts par an =
        L'acteur est mort à 91 ans =
        Cinq drones abattus près de Moscou =
        300 moutons morts dans un incendie =
        On est tous les deux morts de rire =
        Les attentats de 2015 ont fait 130 morts =
    """,
    "de": """
        Mindestens 30 Tote und 80 Verletzte bei Explosion in Köln = d30 i80
        Zahl der Toten nach Erdbeben steigt auf 1.200 = d1200
        Die Zahl der Todesopfer ist auf 45 gestiegen = d45
        Bei dem Brand kamen zwölf Menschen ums Leben = d12
        Zweiundvierzig Menschen sind bei einem Busunglück in Bayern gestorben = d42
        Bei dem Unglück starben am Montag sieben Arbeiter = d7
        Angreifer tötet drei Menschen und verletzt fünf weitere = d3 i5
        Das Hochwasser forderte 19 Todesopfer = d19
        Noch immer werden 150 Personen vermisst = m150
        20.000 Anwohner mussten ihre Häuser verlassen = e20000
        Dutzende Verletzte nach Zugunglück = i24~
        Ein Toter und vier Schwerverletzte auf der A7 = d1 i4
        Verletzt wurde niemand = i0
        Polizei korrigiert Zahl der Toten auf 3 = d3!
        Schwerstes Beben seit 1999: 40 Tote = d40
        Der Verein spielt seit 2015 die beste Saison =
        Vor 25 Jahren starben in Eschede 101 Menschen =
        2010 starben 21 Menschen bei der Loveparade =
        Jährlich sterben 3000 Menschen im Verkehr =
        Schauspieler mit 88 Jahren gestorben =
        Tausende tote Fische in der Oder =
        500 Menschen gedenken der Toten =
        100 Helfer suchen nach Vermissten =
        Dutzende Tote und Verletzte in der Region =
    """,
    "it": """
        Crolla un ponte a Genova: 43 morti e 16 feriti = d43 i16
        Sale a 17 il numero delle vittime del terremoto = d17
        Il bilancio delle vittime è salito a 290 = d290
        Morti tre operai nell'esplosione = d3
        Ventitré persone sono rimaste ferite nello scontro = i23
        Valanga uccide cinque sciatori = d5
        Oltre 14mila sfollati e 6 dispersi = e14000 m6
        Una ventina di feriti sul treno = i20~
        Otto persone hanno perso la vita nel naufragio = d8
        I morti sono 1.100 = d1100
        Nessun ferito nel crollo = i0
        La prefettura rettifica: 3 morti e non 40 = d3!
        Dieci anni fa il sisma fece 309 vittime =
        Ogni anno 3.000 morti sulle strade =
        Morto a 86 anni il regista =
        Morte 200 pecore nell'incendio =
        Nel 1980 ci furono 85 morti =
        Sei morto dal ridere? =
        300 vittime della truffa online =
    """,
    "ar": """
        مقتل 12 شخصا وإصابة 40 آخرين في انفجار = d12 i40
        ارتفاع عدد قتلى الزلزال إلى ١٢٠٠ = d1200
        ارتفاع حصيلة ضحايا الفيضانات إلى 85 = d85
        ٣٠ قتيلاً و٨٠ جريحاً في غارة = d30 i80
        قتيلان وثلاثة جرحى في حادث سير = d2 i3
        مقتل جنديين في هجوم = d2
        مصرع خمسة وعشرين شخصا في غرق قارب = d25
        لقي 14 شخصا مصرعهم في حريق = d14
        استشهاد ثلاثة عشر مدنيا بينهم أطفال = d13
        عشرات القتلى في قصف على المدينة = d20~
        نزوح 50 ألف شخص بسبب السيول = e50000
        فقدان 9 صيادين قبالة الساحل = m9
        الحادث أودى بحياة 7 أشخاص = d7
        أسفر الهجوم عن سقوط 18 قتيلا = d18
        أصيب 6 أشخاص بجروح = i6
        5 آلاف جريح في الانفجار = i5000
        قتيل وأربعة جرحى في إطلاق نار = d1 i4
        وفاة 4 أطفال اختناقا = d4
        تسجيل 5 وفيات جديدة = d5+
        لا إصابات في الحريق = i0
        قبل 10 سنوات قتل 300 شخص في الزلزال =
        في ذكرى المجزرة التي راح ضحيتها 200 شخص =
        وفاة الفنان عن عمر 85 عاما =
        نفوق 300 رأس من الأغنام =
        حوادث السير تقتل 7 آلاف شخص سنويا =
        تسجيل 500 إصابة بفيروس كورونا =
        50 قتيلا وجريحا في اشتباكات =
        زلزال عام 1992 خلف 500 قتيل =
    """,
    "ja": """
        工場で爆発、30人死亡 80人けが = d30 i80
        地震による死者は１２０人に増えた = d120
        死者3人、行方不明者15人 = d3 m15
        男女5人が死亡、12人が重軽傷 = d5 i12
        これまでに二十三人の死亡が確認された = d23
        1万2000人が避難している = e12000
        約3万人に避難指示 = e30000
        死者数が2,500人を超えた = d2500
        台風による死者は全国で86人となった = d86
        数百人が負傷した = i200~
        火事で80代の男性が死亡 = d1
        男性2人と女性1人が亡くなりました = d3
        土砂崩れで4名が安否不明 = m4
        警察は死者を40人から3人に訂正した = d3!
        1995年以来最悪の地震で50人死亡 = d50
        10年前の地震では200人が死亡した =
        2011年の震災で1万5000人が亡くなった =
        毎年3000人が交通事故で死亡 =
        俳優の山田さんが85歳で死亡 =
        鶏3000羽が死亡 =
        南海トラフ地震の想定死者は32万人 =
        死傷者は30人 =
        震度6の地震で避難所を30か所開設 =
    """,
    "nl": """
        Zeker 12 doden en 30 gewonden bij explosie = d12 i30
        Dodental na aardbeving loopt op tot 1.500 = d1500
        Drieëntwintig mensen zijn om het leven gekomen = d23
        Tien jaar geleden vielen er 298 doden =
        Duizenden dode vissen in de Maas =
    """,
    "ru": """
        При пожаре погибли 13 человек, ещё 20 пострадали = d13 i20
        Число погибших при взрыве выросло до 41 = d41
        На трассе М4 погибли двое детей = d2
        Разбился Ми-8 погибли трое = d3
        Эвакуированы 5 тысяч жителей, трое пропали без вести = e5000 m3
        10 лет назад погибли 156 человек =
        Актёр умер в возрасте 85 лет =
    """,
    "uk": """
        Внаслідок удару загинули 7 людей, 25 поранені = d7 i25
        Кількість загиблих зросла до 46 = d46
        П'ятеро людей постраждали = i5
        Щороку гинуть 3000 людей =
    """,
    "tr": """
        Patlamada 14 kişi hayatını kaybetti, 30 kişi yaralandı = d14 i30
        Depremde can kaybı 1.200'e yükseldi = d1200
        Kazada 3 ölü, 12 yaralı = d3 i12
        25 yıl önce 17 bin kişi öldü =
    """,
    "fa": """
        انفجار در تهران ۱۲ کشته و ۴۰ زخمی بر جای گذاشت = d12 i40
        شمار قربانیان زلزله به ۵۳۰ نفر رسید = d530
        دست‌کم پنج نفر جان باختند = d5
        سالانه ۱۷ هزار نفر کشته می‌شوند =
    """,
    "hi": """
        बस हादसे में 12 लोगों की मौत, 30 घायल = d12 i30
        मरने वालों की संख्या बढ़कर ४५ हुई = d45
        बाढ़ से 2 लाख लोग विस्थापित = e200000
        हर साल 1.5 लाख लोगों की मौत =
    """,
    "bn": """
        সড়ক দুর্ঘটনায় ১২ জন নিহত, আহত ৩০ = d12 i30
        মৃতের সংখ্যা বেড়ে ৪৫ = d45
        লঞ্চডুবিতে পাঁচজন নিখোঁজ = m5
        ১০ বছর আগে ১১৩৪ জন নিহত হন =
    """,
    "id": """
        Gempa Cianjur: 62 orang tewas dan 700 luka-luka = d62 i700
        Korban tewas banjir bertambah jadi 1.200 orang = d1200
        Longsor tewaskan dua puluh tiga warga = d23
        Ribuan ikan mati, 300 ekor sapi tewas =
    """,
    "ko": """
        공장 화재로 23명 사망, 8명 부상 = d23 i8
        사망자가 1200명으로 늘었다 = d1200
        주민 1만 2000여 명이 대피했다 = e12000
        10년 전 사고로 304명이 숨졌다 =
    """,
    "zh": """
        爆炸已造成30人死亡，80人受伤 = d30 i80
        地震死亡人数上升至1200人 = d1200
        車禍釀3死5傷 = d3 i5
        紧急疏散2万人，十二人失踪 = e20000 m12
        2008年地震造成近7万人遇难 =
    """,
    "th": """
        รถบัสคว่ำ เสียชีวิต 18 ราย บาดเจ็บ 32 คน = d18 i32
        ยอดผู้เสียชีวิตเพิ่มเป็น ๔๕ ราย = d45
        ไฟไหม้ ดับ 3 เจ็บ 5 = d3 i5
        ครบรอบ 20 ปี สึนามิ เสียชีวิต 5,395 คน =
    """,
}


def cases():
    for lang, lines in SENTENCES.items():
        for line in lines.strip().splitlines():
            text, _, figures = line.strip().rpartition(" =")
            yield lang, text, figures.split()


def written(figure):
    rough = figure.vague or figure.certainty == "estimated"
    return f"{KINDS[figure.kind]}{figure.count}{'~' * bool(rough)}{'+' * figure.partial}{'!' * figure.corrects}"


@pytest.mark.parametrize(("lang", "text", "figures"), list(cases()))
def test_figures(lang, text, figures):
    assert [written(figure) for figure in language(lang).claims(text).figures] == figures
