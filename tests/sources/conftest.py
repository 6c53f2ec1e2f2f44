from tests.sources import serving

trusted = serving.trusted
