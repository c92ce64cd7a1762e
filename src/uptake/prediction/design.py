"""The predictor's defaults, and the models that it is compared with. The Snakefile imports this module."""

MAX_ADOPTIONS = 24_000

PREDICTOR, CHANCE = "predictor", "chance"

# The papers' feature sets, each with its paper's classifier. CPM is a fitted curve and ignores the classifier.
PAPER_MODELS = {"All": "rf", "NAN": "rf", "LRCQ": "lr", "SB": "rf", "CPM": "rf"}
MOST_ACTIVE_LATELY, MOST_ACTIVE, MOST_EXPOSED = BASELINES = ("most_active_lately", "most_active", "most_exposed")

BASELINE_CELLS = ((720, 720), (720, 8), (336, 48), (168, 24), (24, 1))

HIT_RANKS = (1, 10, 100)
EXPOSED_HIT_RANK = 10
FORECAST_LEVEL = 0.8
